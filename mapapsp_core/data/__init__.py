"""Manifests, readers for the benchmarks, and readers for users' files."""
