"""Generative vision-language models: captioners, and judges that answer questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from inspect import signature
from itertools import zip_longest
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.nn.functional import pad
from transformers import AutoModelForImageTextToText, AutoProcessor, DynamicCache

from mapapsp_core.data.records import first_sentence
from mapapsp_core.extract.models import cpu
from mapapsp_core.extract.models.chat import SLOT, Turn, padded
from mapapsp_core.extract.models.pretrained import Pretrained
from mapapsp_core.store.manifests import ModelSpec

CAPTION_TOKENS = 30


@dataclass(frozen=True, eq=False)
class View:
    """The model's state after reading one image. Any number of questions can start from it."""

    keys: list[torch.Tensor]  # for each layer, (1, heads, tokens, size)
    values: list[torch.Tensor]
    position: int  # of the next token


Question = tuple[View, str]
_Prompt = tuple[View, list[int]]


class Captioner(Pretrained):
    """A model that takes no instructions and only captions, such as BLIP or BLIP-2."""

    def __init__(self, spec: ModelSpec, device: str) -> None:
        super().__init__(spec, device, AutoModelForImageTextToText, AutoProcessor)

    def caption(self, images: Sequence[Image.Image]) -> list[str]:
        """One sentence for each image, decoded greedily."""
        return self.batcher.each(self._caption, images)

    def _caption(self, images: Sequence[Image.Image]) -> list[str]:
        inputs = self.on_device(self.processor(images=list(images), return_tensors="pt"))
        ids = self.model.generate(**inputs, max_new_tokens=CAPTION_TOKENS, do_sample=False)
        texts = self.processor.batch_decode(ids, skip_special_tokens=True)
        return [first_sentence(text) for text in texts]


class ChatVLM(Pretrained):
    """An instruction-tuned model."""

    def __init__(self, spec: ModelSpec, device: str) -> None:
        super().__init__(spec, device, AutoModelForImageTextToText, AutoProcessor)
        cpu.pack_for_writing(self.model.get_decoder(), self.device)
        content = [{"type": "image"}, {"type": "text", "text": SLOT}]
        chat = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        self.turn = Turn(self.processor.tokenizer, *chat.split(SLOT))
        ends = self.model.generation_config.eos_token_id
        self._ends = {self.turn.tokenizer.eos_token_id, *np.atleast_1d(ends).tolist()}

    @torch.inference_mode()
    def look(self, image: Image.Image) -> View:
        """Read an image, once for all the questions about it."""
        inputs = self.processor(
            text=self.turn.head, images=[image], add_special_tokens=False, return_tensors="pt"
        )
        read = self.model.base_model(**self.on_device(inputs), use_cache=True)
        layers = read[_cache_name(self.model)]
        # Qwen numbers an image's tokens in two dimensions, so they take up fewer positions.
        shift = getattr(self.model.base_model, "rope_deltas", None)
        position = inputs["input_ids"].shape[1] + (0 if shift is None else int(shift))
        keys, values = zip(*((layer.keys, layer.values) for layer in layers.layers), strict=True)
        return View(list(keys), list(values), position)

    def probabilities(
        self, questions: Sequence[Question], answers: Sequence[str]
    ) -> NDArray[np.float64]:
        """For each question, the probability of each answer among all tokens: (n, answers)."""
        shared, deciding = self.turn.options(answers)

        def run(batch: Sequence[_Prompt]) -> list[list[float]]:
            logits = _Decoder(self.model, batch).logits
            return list(logits.float().softmax(dim=1)[:, deciding].tolist())

        prompts = [(view, self.turn.tokens(text) + shared) for view, text in questions]
        return np.reshape(self.batcher.each(run, prompts), (len(prompts), len(answers)))

    def write(self, questions: Sequence[Question], tokens: int, opening: str = "") -> list[str]:
        """The first sentence of each answer, decoded greedily. It starts with `opening`."""
        prompts = [(view, self.turn.tokens(text, opening)) for view, text in questions]
        written = self.batcher.each(partial(self._write, tokens), prompts)
        return [first_sentence(opening + text) for text in written]

    def describe(self, views: Sequence[View]) -> list[str]:
        """A caption for each view, by the manifest's prompt."""
        questions = [(view, self.spec.caption_prompt) for view in views]
        return self.write(questions, CAPTION_TOKENS, self.spec.caption_opening)

    def caption(self, images: Sequence[Image.Image]) -> list[str]:
        """One sentence for each image."""
        return self.batcher.each(lambda batch: self.describe([*map(self.look, batch)]), images)

    @torch.inference_mode()
    def log_probabilities(self, captions: Sequence[Question]) -> list[list[float]]:
        """Of each token of each view's caption, after the manifest's prompt and opening."""
        prompt = self.turn.tokens(self.spec.caption_prompt, self.spec.caption_opening)
        whole = [self.turn.tokens(self.spec.caption_prompt, text) for _, text in captions]
        written = [tokens[len(prompt) :] for tokens in whole]
        decoder, steps = _Decoder(self.model, [(view, prompt) for view, _ in captions]), []
        for step in zip_longest(*written, fillvalue=0):  # what follows a caption's end is dropped
            ids = torch.tensor(step, device=self.model.device)[:, None]
            steps.append(decoder.logits.float().log_softmax(dim=1).gather(1, ids))
            decoder.feed(ids, torch.ones_like(ids))
        rows = torch.cat(steps, dim=1).tolist()
        return [row[: len(own)] for row, own in zip(rows, written, strict=True)]

    def _write(self, tokens: int, prompts: Sequence[_Prompt]) -> list[str]:
        decoder, decode = _Decoder(self.model, prompts), self.turn.tokenizer.decode
        written: list[list[int]] = [[] for _ in prompts]
        going = set(range(len(prompts)))
        for step in range(1, tokens + 1):
            best = decoder.logits.argmax(dim=1)
            for row, token in enumerate(best.tolist()):
                if row in going:
                    written[row].append(token)
                if token in self._ends or decode(token).endswith((".", "\n")):
                    going.discard(row)
            if not going or step == tokens:
                break
            decoder.feed(best[:, None], torch.ones_like(best[:, None]))
        return [decode(row, skip_special_tokens=True) for row in written]


def _cache_name(model: Any) -> str:
    """transformers has renamed this argument and output within version 5."""
    return "cache" if "cache" in signature(model.forward).parameters else "past_key_values"


class _Decoder:
    """Continues a batch of views. `logits` is for the token after the last one fed."""

    def __init__(self, model: Any, prompts: Sequence[_Prompt]) -> None:
        views, self.model, self.cache = [view for view, _ in prompts], model, DynamicCache()
        for layer in range(len(views[0].keys)):
            keys, values = [v.keys[layer] for v in views], [v.values[layer] for v in views]
            self.cache.update(_stacked(keys), _stacked(values), layer)
        _, self.mask = padded([[0] * view.keys[0].shape[2] for view in views], model.device)
        self.last = torch.tensor([[view.position - 1] for view in views], device=model.device)
        self.feed(*padded([tokens for _, tokens in prompts], model.device))

    def feed(self, ids: torch.Tensor, mask: torch.Tensor) -> None:
        positions = self.last + mask.cumsum(dim=1)
        self.mask, self.last = torch.cat([self.mask, mask], dim=1), positions[:, -1:]
        self.logits = self.model(
            input_ids=ids,
            attention_mask=self.mask,
            position_ids=positions,
            use_cache=True,
            logits_to_keep=1,
            **{_cache_name(self.model): self.cache},
        ).logits[:, -1]


def _stacked(states: list[torch.Tensor]) -> torch.Tensor:
    length = max(state.shape[2] for state in states)
    return torch.cat([pad(state, (0, 0, length - state.shape[2], 0)) for state in states])
