"""Studies: a plan fixed in advance, played unattended, and judged as planned."""
