"""Judging data and models: checks, mistakes, the leaderboard, the gate and drift."""
