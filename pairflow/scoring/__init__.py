"""Scoring pairs, files and loose questions with a model, and the records of scored files."""
