"""The standard test's report card and leaderboard, for pages, files and the terminal."""
