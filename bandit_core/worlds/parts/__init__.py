"""The parts that a set-up combines. A part knows nothing of the whole."""
