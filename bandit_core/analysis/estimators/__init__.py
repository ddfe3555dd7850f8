"""The methods of analysis: how runs become a difference in regret."""
