//! The apriori walk over units, with a pluggable test and a pluggable counter.
