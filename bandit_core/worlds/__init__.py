"""What is true: rates, delays and luck. A player sees only an `Observation` of it."""
