"""Metrics, and the baselines that they are read against."""
