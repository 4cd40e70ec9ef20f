"""Metrics, calibration and checks of labelled data."""
