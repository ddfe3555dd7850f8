"""Can a language model play the bandit?"""
