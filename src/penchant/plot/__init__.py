"""Plots of a model and its errors."""
