"""Learn from labelled pairs whether two questions mean the same, and score new pairs."""
