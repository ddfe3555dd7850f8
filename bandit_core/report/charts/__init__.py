"""Altair charts, and drawing them as files."""
