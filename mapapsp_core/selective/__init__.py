"""Selective prediction: curves, areas and intervals. Knows nothing of images or models."""
