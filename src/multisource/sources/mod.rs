//! Methods on several groups of columns, or on several sites.
