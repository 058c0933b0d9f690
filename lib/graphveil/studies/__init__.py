"""What to run: the sweep, exposure, structure and the poster."""
