"""Pretrained models and caption metrics. The heavy imports (torch, Java) stay in here."""
