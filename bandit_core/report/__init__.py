"""Numbers as charts, tables and sentences, for the pages, the terminal and files alike."""
