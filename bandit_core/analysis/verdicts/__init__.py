"""Which runs count and which are compared, and the verdicts that follow."""
