"""A user's own model: their files, `Scorer`, memories, thresholds and the report."""
