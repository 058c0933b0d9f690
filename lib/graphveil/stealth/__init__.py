"""Edges that a node classifier's accuracy does not show, and the attacks that they prepare."""

POSTER_RATE = 0.3  # The highest perturbation rate that the poster shows.
