"""Networks that start from a pretrained transformer."""
