"""Dividing pairs into training, validation and test parts, whatever their labels and order."""
