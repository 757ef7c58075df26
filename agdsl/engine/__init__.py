"""Compiles a grammar to Python functions, and runs them."""
