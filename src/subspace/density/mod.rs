//! Methods on ε-neighbourhoods.
