"""Ways to find communities."""
