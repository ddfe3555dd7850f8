"""A seminar's room: the positions that are put to it, and its votes by phone."""
