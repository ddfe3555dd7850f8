"""Puzzles: pairs of positions that differ in one fact, and whose best move flips."""
