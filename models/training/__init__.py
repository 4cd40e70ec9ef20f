"""What trains a model: the one loop, the search and the blend."""
