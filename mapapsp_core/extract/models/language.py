"""Instruction-tuned language models, with a decoder alone (Phi) or an encoder too (Flan-T5)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from mapapsp_core.data.records import first_sentence
from mapapsp_core.extract.models import cpu
from mapapsp_core.extract.models.chat import SLOT, Turn, padded
from mapapsp_core.extract.models.pretrained import Pretrained
from mapapsp_core.store.manifests import ModelSpec


class LanguageModel(Pretrained):
    """Writes short answers, and gives the odds of yes against no."""

    def __init__(self, spec: ModelSpec, device: str) -> None:
        config = AutoConfig.from_pretrained(
            spec.model, revision=spec.revision, trust_remote_code=False
        )
        self.seq2seq = config.is_encoder_decoder
        auto_model = AutoModelForSeq2SeqLM if self.seq2seq else AutoModelForCausalLM
        super().__init__(spec, device, auto_model, AutoTokenizer)
        cpu.pack_for_writing(self.model, self.device)
        chat = SLOT + self.processor.eos_token
        if not self.seq2seq:
            chat = self.processor.apply_chat_template(
                [{"role": "user", "content": SLOT}], add_generation_prompt=True, tokenize=False
            )
        self.turn = Turn(self.processor, *chat.split(SLOT))

    def write(self, prompts: Sequence[str], tokens: int, may_copy: bool = True) -> list[str]:
        """The first sentence of the answer to each prompt, decoded greedily.

        Without `may_copy`, an answer repeats no two tokens in a row from its prompt.
        """
        rule: dict[str, Any] = {} if may_copy else {"encoder_no_repeat_ngram_size": 2}
        answers = self._for_distinct(partial(self._write, tokens, 1, **rule), prompts)
        return [texts[0] for texts in answers]

    def write_several(self, prompts: Sequence[str], tokens: int, count: int) -> list[list[str]]:
        """The `count` best answers to each prompt, by beam search."""
        return self._for_distinct(partial(self._write, tokens, count), prompts)

    def yes_probability(self, prompts: Sequence[str]) -> list[float]:
        """P(yes) / (P(yes) + P(no)) for the first word of each answer."""
        return self._for_distinct(self._yes_probability, prompts)

    def _for_distinct(self, run: Any, prompts: Sequence[str]) -> list[Any]:
        distinct = sorted(dict.fromkeys(prompts), key=len)  # like lengths need little padding
        found = dict(zip(distinct, self.batcher.each(run, distinct), strict=True))
        return [found[prompt] for prompt in prompts]

    def _inputs(self, prompts: Sequence[str], then: Sequence[int] = ()) -> dict[str, torch.Tensor]:
        head = self.turn.encode(self.turn.head)
        ids, mask = padded([[*head, *self.turn.tokens(p), *then] for p in prompts], self.device)
        return {"input_ids": ids, "attention_mask": mask}

    def _write(
        self, tokens: int, count: int, prompts: Sequence[str], **rule: int
    ) -> list[list[str]]:
        inputs = self._inputs(prompts)
        search = {"do_sample": False, "num_beams": count, "num_return_sequences": count}
        ids = self.model.generate(**inputs, **search, **rule, max_new_tokens=tokens)
        new = ids if self.seq2seq else ids[:, inputs["input_ids"].shape[1] :]
        texts = [*map(first_sentence, self.processor.batch_decode(new, skip_special_tokens=True))]
        return [texts[start : start + count] for start in range(0, len(texts), count)]

    def _yes_probability(self, prompts: Sequence[str]) -> list[float]:
        shared, deciding = self.turn.options(("yes", "no") if self.seq2seq else ("Yes", "No"))
        if self.seq2seq:
            start = [self.model.generation_config.decoder_start_token_id, *shared]
            opening = torch.tensor([start] * len(prompts), device=self.device)
            output = self.model(**self._inputs(prompts), decoder_input_ids=opening)
        else:
            inputs = self._inputs(prompts, shared)
            positions = (inputs["attention_mask"].cumsum(dim=1) - 1).clamp(min=0)
            output = self.model(**inputs, position_ids=positions, logits_to_keep=1)
        return list(output.logits[:, -1, deciding].float().softmax(dim=1)[:, 0].tolist())
