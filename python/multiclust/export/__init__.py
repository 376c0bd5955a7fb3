"""Models to and from forms other than PMML."""
