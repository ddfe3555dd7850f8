"""Talking to a model: players, prompts, providers, answers, keys and prices."""
