"""Reading a user's click log, as people really save one, into a set-up."""
