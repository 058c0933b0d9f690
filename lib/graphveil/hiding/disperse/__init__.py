"""Disperse and its parts. Start with ``method.py``."""
