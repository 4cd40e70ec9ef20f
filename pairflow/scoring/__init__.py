"""Scoring pairs, files and inboxes with a registered model."""
