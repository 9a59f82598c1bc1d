"""Fill the store: downloads, models, negatives, baselines and the jobs that run them."""
