"""What several commands share: options, help and output."""
