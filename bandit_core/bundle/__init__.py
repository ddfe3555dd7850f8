"""Bundles: runs with their evidence in one zip, which a stranger can check with no key."""
