"""How a player decides. Only the effects of probes are stored, so the rest may change freely."""
