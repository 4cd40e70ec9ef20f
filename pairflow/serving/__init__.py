"""Answering over HTTP, with whichever model and FAQ are current."""
