"""What a study still needs: its time, and whether a test can end with a score."""
