"""The standard test as a study: taking it, and ranking those who have."""
