"""What each move cost, against the engine's."""
