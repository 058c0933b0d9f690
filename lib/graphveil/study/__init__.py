"""Running many trials, keeping them, and drawing conclusions from them."""
