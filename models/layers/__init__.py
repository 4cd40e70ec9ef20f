"""The layers that architectures are composed of. All of them ignore padding."""
