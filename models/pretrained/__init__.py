"""Networks that start from a pretrained transformer. They need the extra `pretrained`."""
