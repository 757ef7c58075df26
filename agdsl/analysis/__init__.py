"""Facts about a grammar, found without running its code."""
