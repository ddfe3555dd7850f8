"""Fitting and resampling twins: simple policies that play like a player.

Frozen: `verify` works stored verdicts out again with this code, so no result of it may change.
Diagnosis may use it, and makes its own improvements in `behaviour`.
"""
