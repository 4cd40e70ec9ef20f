"""A trained model as one folder that scores by itself."""
