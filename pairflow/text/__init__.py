"""Normalising and tokenising text, and the vectors of its tokens."""
