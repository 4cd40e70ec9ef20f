"""Choosing the pairs that are most worth a person's time."""
