"""The arithmetic of judging scores: measures, intervals, calibration and thresholds."""
