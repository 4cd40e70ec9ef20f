"""What can be learned about a pair. A task holds its loss, metrics, outputs and symmetry."""
