//! Range and nearest queries in any subspace.
