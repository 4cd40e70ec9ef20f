"""Scoring each file of an inbox exactly once."""
