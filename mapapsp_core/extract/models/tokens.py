"""From texts to the token ids that a CLIP or SigLIP checkpoint trained with."""

import string
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapapsp_core.extract.models.checkpoint import file_of, settings_in
from mapapsp_core.store.manifests import EncoderSpec

Tokens = tuple[NDArray[np.int64], list[bool]]  # (n, length) ids, and whether each text was cut

_SPACE = "▁"  # sentencepiece's mark for one
_PLAIN = str.maketrans(_SPACE, " ", string.punctuation)
_PUBLISHED = {  # sentencepiece's file, and the tokens that end and pad a text
    "SiglipTokenizer": ["spiece.model", "</s>", "</s>"],
    "GemmaTokenizer": ["tokenizer.model", "<eos>", "<pad>"],
}


class Tokenizer:
    """transformers' tokenizer. SigLIP pools the last position unmasked, so it needs its padding."""

    def __init__(self, spec: EncoderSpec, length: int, is_siglip: bool) -> None:
        self.spec, self.length, self.is_siglip = spec, length, is_siglip
        self([""])  # loads it now, and not in each process that feeds the encoder

    def __call__(self, texts: Sequence[str]) -> Tokens:
        # Every SigLIP was trained on lower case, and SigLIP 2's tokenizer keeps capitals.
        texts = [text.lower() if self.is_siglip else text for text in texts]
        whole = self._whole(texts)
        is_cut = [len(ids) > self.length for ids in whole]
        rows = zip(texts, whole, is_cut, strict=True)
        return self._padded([self._cut(t, ids) if cut else ids for t, ids, cut in rows]), is_cut

    def _whole(self, texts: list[str]) -> list[list[int]]:
        return list(self._library(texts, verbose=False)["input_ids"])

    def _cut(self, text: str, whole: list[int]) -> list[int]:
        return list(self._library(text, truncation=True, max_length=self.length)["input_ids"])

    def _padded(self, rows: list[list[int]]) -> NDArray[np.int64]:
        padded = self._library.pad({"input_ids": rows}, "max_length", self.length)
        return np.array(padded["input_ids"], np.int64)

    @cached_property
    def _library(self) -> Any:
        from transformers import AutoTokenizer

        source = {"revision": self.spec.revision, "trust_remote_code": False}
        return AutoTokenizer.from_pretrained(self.spec.model, **source)


class PieceTokenizer(Tokenizer):
    """The published SigLIPs' ids, straight from sentencepiece, without importing transformers."""

    def __init__(self, spec: EncoderSpec, length: int, kind: str, specials: list[str]) -> None:
        from sentencepiece import SentencePieceProcessor

        file, *ends = _PUBLISHED[kind]
        self._pieces = SentencePieceProcessor(str(file_of(spec, file)))
        self._end, self._pad = self._pieces.piece_to_id(ends)
        self._specials, self._strips = specials, kind == "SiglipTokenizer"
        super().__init__(spec, length, is_siglip=True)

    def _whole(self, texts: list[str]) -> list[list[int]]:
        plain = [" ".join(t.translate(_PLAIN).split()) if self._strips else t for t in texts]
        whole = [[*ids, self._end] for ids in self._pieces.encode(plain, num_threads=1)]
        for special in self._specials:  # a captioner may write `<unk>`
            for number in (n for n, text in enumerate(texts) if special in text):
                whole[number] = super()._whole([texts[number]])[0]
        return whole

    def _cut(self, text: str, whole: list[int]) -> list[int]:
        return [*whole[: self.length - 1], self._end]

    def _padded(self, rows: list[list[int]]) -> NDArray[np.int64]:
        return np.array([ids + [self._pad] * (self.length - len(ids)) for ids in rows], np.int64)


def siglip_tokenizer(spec: EncoderSpec, length: int) -> Tokenizer:
    """The faster one, if the checkpoint's tokenizer is the published SigLIP's or SigLIP 2's."""
    config = settings_in(spec, "tokenizer_config.json")
    kind, added = config.get("tokenizer_class", ""), config.get("added_tokens_decoder", {}).values()
    is_usual = _PUBLISHED.get(kind, [])[1:] == [config.get("eos_token"), config.get("pad_token")]
    if added and is_usual and not config.get("add_bos_token"):
        with suppress(OSError):  # a copy may lack sentencepiece's file
            return PieceTokenizer(spec, length, kind, [token["content"] for token in added])
    return Tokenizer(spec, length, is_siglip=True)
