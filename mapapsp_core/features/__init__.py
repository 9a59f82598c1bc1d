"""The feature store, and the job that fills it."""
