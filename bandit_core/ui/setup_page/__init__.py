"""Choosing a set-up and a player."""
