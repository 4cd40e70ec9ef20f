"""The forms in which trained models are stored and scored with."""
