"""Sentences, and tables that a person reads."""
