"""The Python that a grammar holds: its globals, and the rewriting of its code so that it can be undone."""
