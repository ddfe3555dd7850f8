"""The report, and a paper's figures, tables and methods."""
