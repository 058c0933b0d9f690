"""How well any of many adversaries recovers a group, and what hiding it cost."""
