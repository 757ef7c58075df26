"""Python objects as such: undoing changes to them, watching, ordering and storing them."""
