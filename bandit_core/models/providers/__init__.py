"""One file a provider, imported on first use. Each has `connect`, `write`, `read` and `usage`."""
