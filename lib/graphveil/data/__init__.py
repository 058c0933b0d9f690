"""Graphs to work on: generated ones and real networks."""
