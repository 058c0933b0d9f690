"""The poster's experiments, as a study."""
