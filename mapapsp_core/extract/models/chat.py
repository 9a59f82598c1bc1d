"""The tokens of one turn of a chat, and of the answers that it may get."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

import torch

SLOT = "\N{OBJECT REPLACEMENT CHARACTER}"  # stands for the user's text in a rendered template


@dataclass(frozen=True)
class Turn:
    """A chat template, cut in two where the user's text goes."""

    tokenizer: Any
    head: str
    tail: str

    def tokens(self, text: str, opening: str = "") -> list[int]:
        """`text`, the end of the user's turn, and an `opening` put in the model's mouth.

        Anything in `text` that looks like a control token stays plain text.
        """
        plain = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        return [*plain, *self.encode(self.tail + (self._lead + opening if opening else ""))]

    def options(self, answers: Sequence[str]) -> tuple[list[int], list[int]]:
        """The tokens that all `answers` open with, and the next token of each."""
        encoded = [self.encode(self._lead + answer) for answer in answers]
        shared = len(commonprefix(encoded))
        deciding = [tokens[shared] for tokens in encoded if len(tokens) > shared]
        if len(set(deciding)) < len(answers):
            raise ValueError(f"one token does not tell the answers {list(answers)} apart")
        return encoded[0][:shared], deciding

    def encode(self, template: str) -> list[int]:
        """The tokens of a piece of the template, control tokens included."""
        return list(self.tokenizer.encode(template, add_special_tokens=False))

    @property
    def _lead(self) -> str:
        """After `Assistant:` an answer starts with a space, and after a line break with none."""
        return " " if self.tail.endswith(":") else ""


def padded(rows: Sequence[list[int]], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """Token ids padded on the left, and their attention mask."""
    width = max(map(len, rows))
    ids = [[row[0]] * (width - len(row)) + row for row in rows]
    mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
    return torch.tensor(ids, device=device), torch.tensor(mask, device=device)
