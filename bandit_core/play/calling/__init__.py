"""A live run's calls to its server."""
