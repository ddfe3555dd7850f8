"""How a request reaches a model: providers, keys and prices."""
