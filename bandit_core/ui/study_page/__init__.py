"""The parts of Study."""
