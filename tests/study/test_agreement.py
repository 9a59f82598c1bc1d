"""The book and `Scorer` give the same scores, for every method and kind of memory."""

import pytest

from mapapsp_core import Scorer, benchmark, build_memory, compare
from mapapsp_core.abstain.methods import METHODS
from mapapsp_core.data.loading import load_dataset
from mapapsp_core.method.naming import with_defaults

PROMPT = "An image of {name}, an animal."


@pytest.mark.parametrize("dataset", ["pets", "crepe"])
@pytest.mark.parametrize(
    ("memory", "search"),
    [("cc3m", None), ("cc3m", "text"), ("pets", "image"), ("pets", "text"), ("mixed", "text")],
)
def test_they_agree(hashed, mini, mini_store, tmp_path, dataset, memory, search):
    same = {"profile": str(mini), "resamples": 100}
    answers, encoder = benchmark(dataset, **same), str(mini.parent / "hash.yaml")
    memory = "pets" if (dataset, memory) == ("crepe", "mixed") else memory
    data = {
        n: load_dataset(answers.work.profile, n, mini.parent / "data")
        for n in ("pets", "cc3m", dataset)
    }
    names, folder = data["pets"].class_names, tmp_path / "memory"
    if memory != "pets":
        build_memory([c.text for c in data["cc3m"].captions], folder, encoder=encoder)
    if memory != "cc3m":
        labelled = [p for p in data["pets"].pictures if p.role == "memory"]
        rows = [
            {"image": str(p.path), "caption": PROMPT.format(name=names[p.label])} for p in labelled
        ]
        build_memory(rows, folder, encoder=encoder, append=memory == "mixed")

    paths = answers.rows["image_id"].map({p.id: str(p.path) for p in data[dataset].pictures})
    if dataset == "pets":
        task = {"classes": names, "prompt": PROMPT}
        rows = [
            {"image": p, "prediction": names[c]}
            for p, c in zip(paths, answers.rows["chosen"], strict=True)
        ]
    else:
        task, rows = {"task": "matching"}, []
        for path, pair, chosen in zip(
            paths, data["crepe"].pairs, answers.rows["chosen"], strict=True
        ):
            both = [pair.true, pair.false]
            rows.append(
                {"image": path, "prediction": both[chosen], "alternative": both[1 - chosen]}
            )

    for name in ("papsp", "contrastive", "proxy", "ma_papsp", "fused"):
        given = {"k": 3, "temperature": 0.05, "search": search}
        score = METHODS[name](memory) if hasattr(METHODS[name], "memory") else METHODS[name]()
        book = compare({name: with_defaults(score, **given)}, datasets=dataset, **same).items[name]
        scorer = Scorer(folder, method=name, **task, **given)
        # The store holds float16, and a log-odds is up to a hundred times a cosine.
        tolerance = 0.1 if name == "fused" else 0.02
        assert scorer.score(rows)["score"].to_numpy() == pytest.approx(
            book.to_numpy(), abs=tolerance
        ), name
