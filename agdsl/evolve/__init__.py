"""Search: the ask/tell core, the ways to score a batch, and one file for each algorithm."""
