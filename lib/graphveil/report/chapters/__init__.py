"""The figures, tables and quoted numbers of each chapter. Each function takes the summary of one run."""
