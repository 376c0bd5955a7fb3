//! XML in and out. It knows no PMML.
