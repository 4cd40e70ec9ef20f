"""Bundles, and the MLflow registry that names them."""
