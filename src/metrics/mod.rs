//! Counts behind the measures that compare clusterings.
