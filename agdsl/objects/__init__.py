"""Python objects as such: copying, protecting, watching and storing them."""
