"""The MLflow registry, which numbers bundles and says which are in use."""
