"""Running an algorithm: budgets, scores, the cache and the result."""
