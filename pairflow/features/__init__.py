"""Hand-made features of a pair."""
