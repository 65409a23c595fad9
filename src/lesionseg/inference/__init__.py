"""Fusion, the model bundle and prediction."""
