"""Showing and steering one run, for Play, Review and Present."""
