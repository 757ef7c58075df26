"""Tree-adjunct grammars: elementary trees, adjunction, and trees derived from rules."""
