"""The standard test's puzzles: an arm of known rate, against an uncertain one of exact worth."""
