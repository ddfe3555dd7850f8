"""The leaderboard: its rows, its chart, its page, and two tests side by side."""
