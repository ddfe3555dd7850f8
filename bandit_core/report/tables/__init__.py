"""Tidy tables that a program reads."""
