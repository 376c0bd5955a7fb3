//! Density methods that judge each row's own neighbourhood, or each column alone.
