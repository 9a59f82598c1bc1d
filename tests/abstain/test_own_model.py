"""From a user's raw files to losses, a threshold and a report."""

import json
import re
import runpy
import shlex
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from mapapsp_core import Scorer, aurc, bootstrap
from mapapsp_core.method.vectors import unit
from mapapsp_core.study.results import load_results
from tests.abstain.conftest import block
from tests.miniature import write, write_image
from tests.support import ROOT, need, need_negatives, need_program, run_cells

PAGE = "book/your_model.md"
REFERENCES = {
    "a.png": ["a dog runs on grass", "one dog is running"],
    "Café.png": ["a red bus waits"],
}


class Report(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.words = set(), [], []
        self.feed(path.read_text("utf-8"))
        self.text = " ".join(" ".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value[:15] for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.words.append(data)


@pytest.fixture
def paste(photos, mapapsp):
    def run(containing):
        for line in block(PAGE, "bash", containing).replace("\\\n", "").splitlines():
            done = mapapsp(*shlex.split(line)[1:])
            assert done.exit_code == 0, done.output

    return run


@pytest.fixture
def java():
    need("pycocoevalcap"), need_program("java")


def test_the_classifiers_walk_through(photos, paste, hashed, monkeypatch, mapapsp):
    def by_pixels(images):  # so that digits of one class lie close together
        vectors = np.array([np.asarray(i.resize((8, 8)))[..., 0].ravel() for i in images], "f4")
        return unit(np.pad(vectors - 180, [(0, 0), (16, 0)]), "")

    embed, hashed.embed_images = hashed.embed_texts, by_pixels
    hashed.embed_texts = lambda texts: np.pad(embed(texts), [(0, 0), (0, 64)])
    runpy.run_path(ROOT / "examples/digits.py")
    monkeypatch.chdir("digits")
    paste("memory build train --out memory")
    scored = pd.read_csv("scored.csv")
    wrong = scored["image"].str.split("/").str[1] != scored["prediction"]
    assert (scored["loss"].tolist(), 0 < wrong.sum() < 100) == (wrong.tolist(), True)
    scored[["image", "prediction"]].to_csv("new.csv")
    paste("new.csv --threshold")
    accepted = pd.read_csv("decisions.csv")["accept"]
    shares, report = accepted.groupby(scored["label"]).mean(), Report(photos / "digits/report.html")
    assert f"The certified threshold accepts {accepted.mean():.0%} of the 200 rows" in report.text
    assert f"coverage runs from {shares.min():.0%} to {shares.max():.0%}" in report.text
    assert scored[wrong].sort_values("score")["reason"].iloc[-1] in report.text
    assert report.sources.count("data:image/jpeg") == 24 + min(wrong.sum(), 12)

    mapapsp("calibrate", "scored.csv", "--risk", 0.1, "--out", "saved/threshold.json")
    monkeypatch.chdir(photos)
    moved = (photos / "digits").rename("moved")
    for threshold in (moved / "threshold.json", moved / "saved/threshold.json"):
        done = mapapsp("score", moved / "new.csv", "--threshold", threshold, "--out", "d.csv")
        assert done.exit_code == 0, done.output
        assert pd.read_csv("d.csv")["accept"].tolist() == accepted.tolist()


def test_the_captioners_walk_through(photos, paste, hashed, java):
    hashed._embed = lambda contents: np.full((len(contents), 768), 768**-0.5, "f4")
    said = {n: f"thing{n} stands by place{n}" for n in range(1, 101)}
    for n in said:
        write_image(photos / f"val2017/picture {n}.jpg")
    annotations = {
        "images": [{"id": n, "file_name": f"picture {n}.jpg"} for n in said],
        "annotations": [
            {"image_id": n, "caption": text + end}
            for n, text in said.items()
            for end in ("", " now", " too", " there")
        ],
    }
    write(photos / "annotations/captions_val2017.json", annotations)
    results = [{"image_id": n, "caption": text} for n, text in (said | {7: "nothing"}).items()]
    write(photos / "results.json", results)
    paste("results.json --images")
    assert pd.read_csv("scored.csv").query("loss == 1")["image_id"].tolist() == [7]
    text = Report(photos / "caption_report.html").text
    assert "wrong (CIDEr 0.00). A reference: thing7 stands by place7" in text
    assert "could not be opened" not in text
    write(photos / "new.csv", "image,prediction\nphotos/a.png,a dog")
    paste("new.csv --threshold caption")
    assert pd.read_csv("decisions.csv")["accept"].tolist() == [True]


def test_each_rows_cider_is_pycocoevalcaps(photos, java):
    said = ["a dog runs", "a dog waits", "a red bus", "a cat"]
    images = ["photos/a.png", "photos/a.png", "photos/Café.png", "photos/gone.png"]
    rows = pd.DataFrame({"image": images, "prediction": said})
    found = Scorer(method="papsp").score(rows, references=REFERENCES, beta=2)
    peer = need("pycocoevalcap.cider.cider").Cider().compute_score
    first, second = (peer(REFERENCES, {"a.png": [s], "Café.png": [said[2]]})[1] for s in said[:2])
    assert found["cider"][:3].tolist() == pytest.approx([first[0], *second])
    assert found["loss"].astype(float).fillna(-1).tolist() == [0, 1, 0, -1]


@pytest.mark.parametrize(
    ("own", "references", "losses"),
    [
        ({"label": ["Cat", "dog"]}, None, [0, 1]),
        ({"label": ["Cat", "dog"], "loss": [1, 1]}, None, [1, 1]),
        ({}, {"a": "dog", "C:\\x\\photos\\café.png": "cat"}, [1, 0]),
    ],
)
def test_a_loss_comes_from_labels_unless_it_is_given(photos, own, references, losses):
    rows = pd.DataFrame({"image": ["photos/a.png", "photos/Café.png"], "prediction": "cat", **own})
    scorer = Scorer("memory", classes=["cat", "dog"])
    assert scorer.score(rows, references=references)["loss"].tolist() == losses
    with pytest.raises(ValueError, match="names no image of the table"):
        scorer.score(rows, references={"other/a.png": "cat"})


def test_a_reason_gives_the_parts_that_explain_does(photos):
    scorer, row = Scorer("memory", task="matching"), {"image": "photos/a.png", "prediction": "a"}
    rows = [row | {"alternative": "b"}]
    parts = scorer.explain(rows)
    expected = [one[n] for one in (parts["prediction"], *parts["negatives"]) for n in list(one)[1:]]
    reason = scorer.score(rows)["reason"][0]
    assert [*map(float, re.findall(r"-?\d\.\d+", reason))] == pytest.approx(expected, abs=1e-3)
    assert "closest rival 'b'" in reason


def test_several_scores_are_compared_in_pairs(photos, mapapsp):
    rng = np.random.default_rng(0)
    losses = rng.random(300) < 0.3
    columns = {"blunt": rng.normal(size=300) - losses, "sharp": rng.normal(size=300) - 3 * losses}
    pd.DataFrame(columns | {"loss": losses}).to_csv("two.csv")
    command = "evaluate", "two.csv", "--score", "blunt", "--score", "sharp", "--resamples", 200
    found = json.loads(mapapsp(*command, "--json").stdout)
    assert [found[n]["aurc"] for n in columns] == [aurc(c, losses) for c in columns.values()]
    blunt, sharp = (e.resampled for e in bootstrap(columns, losses, resamples=200).values())
    expected = np.quantile(100 * (1 - sharp / blunt), [0.025, 0.975])
    assert found["sharp"]["gain_interval"] == pytest.approx(expected)
    assert "Gain over blunt" in mapapsp(*command).stdout


def test_a_report_is_bounded_and_keeps_text_as_text(photos, mapapsp):
    markup, count = "<script>$x^$</script>{{7*7}}", 20_000
    texts = [f"{markup}{n % 500}{'x' * 2000 * (n < 50)}" for n in range(count)]
    rows = dict.fromkeys(["label", "prediction", "reason", "image", "scorer"], texts)
    pd.DataFrame(rows | {markup: range(count), "loss": np.arange(count) % 2}).to_csv("<b>.csv")
    mapapsp("evaluate", "<b>.csv", "--score", markup, "--resamples", 10, "--out", "report.html")
    report = Report(photos / "report.html")
    assert ("script" in report.tags, report.sources) == (False, ["data:image/png;"])
    assert all(
        text in report.text for text in (markup, "<b>.csv", "Not certified", "of 550, the 40")
    )
    assert (photos / "report.html").stat().st_size < 250_000


def test_only_a_report_needs_matplotlib(tmp_path):
    write(tmp_path / "s.csv", "score,b,loss\n1,2,0\n2,1,1")
    code = """
import sys
sys.modules["matplotlib"] = None
from mapapsp_core.cli.main import main
for command in ("evaluate s.csv --score score --score b", "calibrate s.csv --risk 0.99"):
    main(command.split(), standalone_mode=False)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_the_notebook_checks_its_columns_first_and_saves_each_row(photos, hashed):
    said = {"image": ["photos/a.png", "photos/Café.png"] * 2, "prediction": ["a", "a", "b", "b"]}
    pd.DataFrame(said).to_csv("mine.csv")
    given = {"predictions": "mine.csv", "classes": write(photos / "classes.txt", "a\nb")}
    given |= {"encoder": "openclip_b16", "results": photos, "resamples": 100}
    hashed.seen.clear()
    with pytest.raises(ValueError, match="needs a `loss`"):
        run_cells("own_model", **given)
    assert not hashed.seen
    pd.DataFrame(said | {"label": ["a", "b", "a", ""]}).to_csv("mine.csv")
    run_cells("own_model", **given)
    rows, (table, _) = pd.read_csv("own_model_rows.csv"), load_results(photos, "own_model")
    assert rows["loss"].fillna(-1).tolist() == [0, 1, 1, -1]
    areas = table.query("metric == 'aurc'").set_index("method")["value"]
    expected = {name: aurc(rows[name][:3], [0, 1, 1]) for name in ("PAPSP", "Contrastive only")}
    assert areas.to_dict() == pytest.approx(expected, abs=1e-5)


def test_the_notebook_takes_reference_columns_and_a_memory(photos, java, monkeypatch):
    negatives = need("mapapsp_core.extract.negatives")
    monkeypatch.setattr(
        negatives, "hard_negatives", lambda texts, *_, **how: [["a fox"] for _ in texts]
    )
    rows = [
        {"image": i, "prediction": "a dog runs", "references": r} for i, r in REFERENCES.items()
    ]
    file = write(photos / "photos/mine.json", rows)
    run_cells("own_model", predictions=file, own_memory="memory", results=photos, beta=2)
    saved = pd.read_csv("own_model_rows.csv")
    assert (saved["loss"].tolist(), saved["Fused"].notna().all()) == ([0, 1], True)


def test_the_notebook_keeps_long_captions_for_the_score_that_reads_them(photos):
    need_negatives()
    said = {
        "image": [*REFERENCES],
        "prediction": ["A dog.", "It is calm, and nobody is here at all. " * 3],
        "loss": [0, 1],
    }
    pd.DataFrame(said).to_csv(file := photos / "photos/mine.csv")
    found = run_cells("own_model", predictions=file, own_memory="memory", results=photos)
    assert (len(found["rows"]), found["last"]) == (2, "Grounded")
