"""The simulated bandits: their rates, delays and luck. A player sees only an `Observation`."""
