"""Charts, tables and the Sphinx extension behind the book."""
