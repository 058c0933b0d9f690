"""Numbers that describe a partition or a community."""
