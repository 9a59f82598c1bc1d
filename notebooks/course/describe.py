"""Record what lesson 7 reads: a chat model's long captions, its token probabilities, and our check.

Run `python notebooks/course/describe.py`, with the `models` extra. It takes minutes on a CPU.
Then label any new sentence in `data_manifests/descriptions.yaml`.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mapapsp_core import Scorer, scores
from mapapsp_core.data.images import open_image
from mapapsp_core.data.readers.gallery import gallery_captions
from mapapsp_core.extract.models.vlm import ChatVLM
from mapapsp_core.files import bundled, write_atomically
from mapapsp_core.store.manifests import load_profile

MODEL, PROMPT, MOST_TOKENS = "smolvlm_256m", "Describe this image in detail.", 130


def write(chat: ChatVLM, path: Path) -> tuple[list[str], list[float]]:
    """The tokens of its answer, decoded greedily, and the log of the probability that each had."""
    text = chat.turn.head + PROMPT + chat.turn.tail
    inputs = chat.processor(
        text=text, images=[open_image(path)], add_special_tokens=False, return_tensors="pt"
    )
    written = chat.model.generate(
        **chat.on_device(inputs),
        max_new_tokens=MOST_TOKENS,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    ids = written.sequences[0, -len(written.logits) :]
    logs = [
        step[0].float().log_softmax(0)[id_].item()
        for step, id_ in zip(written.logits, ids, strict=True)
    ]
    return chat.processor.batch_decode(ids[:, None], skip_special_tokens=True), logs


def sentences(tokens: list[str], logs: list[float]) -> Iterator[dict[str, Any]]:
    """Those that were finished, each with its own tokens."""
    start = 0
    for end, token in enumerate(tokens, 1):
        if token == ":":  # a list follows, whose numbers have full stops too
            return
        if token == ".":
            text, rounded = "".join(tokens[start:end]), [round(log, 3) for log in logs[start:end]]
            yield {"sentence": text.strip(), "tokens": tokens[start:end], "logs": rounded}
            start = end


def checked(rows: list[dict[str, Any]], paths: dict[str, Path]) -> Iterator[dict[str, Any]]:
    """Each row with its grounded score, and the chance of each of its claims."""
    table = [{"image": str(paths[r["photograph"]]), "prediction": r["sentence"]} for r in rows]
    found = scores.Grounded().explain(Scorer().items(table)).groupby("item")
    for row, (_, own) in zip(rows, found, strict=True):
        claims, (score,) = own[own["role"] == "claim"], own.loc[own["role"] == "answer", "score"]
        chances = dict(zip(claims["text"], claims["chance"].round(4), strict=True))
        yield row | {"claims": chances, "score": round(score, 4)}


if __name__ == "__main__":
    spec, photographs = load_profile("sample").model(MODEL), gallery_captions()
    chat, paths = ChatVLM(spec, "cpu"), dict(photographs[["photograph", "path"]].to_numpy())
    rows = [
        {"photograph": name, **row}
        for name, path in paths.items()
        for row in sentences(*write(chat, path))
    ]
    record = {"model": spec.model, "revision": spec.revision, "prompt": PROMPT}
    record |= {"scorer": Scorer().signature, "sentences": [*checked(rows, paths)]}
    text = json.dumps(record).replace('{"photograph"', '\n{"photograph"')
    write_atomically(bundled("data_manifests") / "descriptions.json", f"{text}\n".encode())
