"""Timings behind the guide's page on speed. Run them with ``make bench``."""
