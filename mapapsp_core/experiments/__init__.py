"""One small module for each notebook, and what they share."""
