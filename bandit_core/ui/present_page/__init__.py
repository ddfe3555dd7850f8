"""The parts of Present, the page from which a whole seminar is run."""
