//! Methods that place boxes freely.
