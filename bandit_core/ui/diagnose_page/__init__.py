"""The parts of Diagnose."""
