"""A study's result, as sentences and tables."""
