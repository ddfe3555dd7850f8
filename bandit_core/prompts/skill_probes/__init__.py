"""Probes with right answers: pairs of positions that differ in one fact, which flips the move."""
