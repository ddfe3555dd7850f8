"""The standard test as a study: taking it, stopping it early, and its results."""
