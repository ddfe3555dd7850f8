"""The standard test, and the scores that its runs come to."""
