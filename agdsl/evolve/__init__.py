"""The algorithms: operators, selection, survival, and the presets that are made of them."""
