"""Manifests, and reading and writing feature tables."""
