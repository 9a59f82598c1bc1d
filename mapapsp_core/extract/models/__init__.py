"""Pretrained models and caption metrics. The heavy imports (torch, Java) stay in here."""

import logging

# Several published configs hold unused token ids, which transformers warns about.
logging.getLogger("transformers.configuration_utils").setLevel(logging.ERROR)
