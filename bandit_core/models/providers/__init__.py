"""One file a provider. Each has `connect`, `write` and `read`, and is imported on first use."""
