"""Long captions: each is read whole, and can be trimmed to its supported sentences."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skimage
from bs4 import BeautifulSoup

from mapapsp_core import Scorer
from mapapsp_core.abstain.sentences import trim
from mapapsp_core.abstain.thresholds import SavedThreshold
from mapapsp_core.method.scores import cosines
from tests.abstain.conftest import block
from tests.miniature import write_image
from tests.support import ROOT

TRUE = (
    "The image shows a close-up of a brown tabby cat that looks straight ahead. The cat has large "
    "green eyes with dark pupils, and they are wide open and full of attention. Its fur is striped "
    "in shades of brown and orange, and looks soft and well kept. Long white whiskers spread out "
    "on both sides of a small pink nose. The cat seems calm and curious, as if it had just noticed "
    "something of interest that is going on somewhere in front of it."
)
FALSE = "A man on a bicycle is riding past with a large pizza."


def rows_of(*captions, image="photos/a.png"):
    return [{"image": image, "prediction": caption} for caption in captions]


def save_threshold(value, scored):
    scorer, settings = scored["scorer"][0], json.loads(scored["scorer_settings"][0])
    about = {"scorer": scorer.removesuffix("-sentences"), "settings": settings}
    about["unit"] = "trimmed caption" if "sentence_number" in scored else "item"
    SavedThreshold(value, 0.1, 0.1, 100, **about).save("threshold.json")
    return "threshold.json"


def test_a_false_last_sentence_lowers_the_default_score_and_is_named(siglip, monkeypatch):
    monkeypatch.setattr("mapapsp_core.extract.models.encoders.load_encoder", lambda *_: siglip)
    assert siglip.prepare_texts([TRUE])[1] == [True]
    assert len(f"{TRUE} {FALSE}".split()) >= 95
    rows = rows_of(TRUE, f"{TRUE} {FALSE}", image="chelsea.png")
    scorer = Scorer(device="cpu")
    true, false = scorer.score(rows, images=Path(skimage.__file__).parent / "data").to_dict(
        "records"
    )
    assert false["score"] < true["score"] - 0.5
    assert false["weakest_sentence"] == FALSE
    assert "pizza" in false["doubtful"].split(", ")
    assert "cat" not in false["doubtful"].split(", ")
    why = scorer.explain(rows, 2, images=Path(skimage.__file__).parent / "data")
    assert len(why["sentences"]) == 6
    assert {one["text"]: one["chance"] for one in why["things"]}["cat"] > 0.9


def test_the_end_of_a_sentence_that_the_encoder_cannot_hold_is_read(photos, hashed):
    start = " ".join(map(str, range(30)))
    scored = Scorer("memory").score(rows_of(f"{start} calm", f"{start} dull", "x" * 9000))
    assert scored["score"].nunique() == 3
    assert not scored["truncated"].any()


def test_each_sentence_gets_a_row_and_a_bad_caption_keeps_its_own(photos):
    rows = pd.DataFrame(rows_of("A dog. A cat.", "", "A bus.")).assign(caption_row=[*"xyz"])
    scored = Scorer("memory").score(rows, sentences=True)
    assert scored["prediction"].tolist() == ["A dog.", "A cat.", "", "A bus."]
    assert scored["caption_row"].tolist() == [1, 1, 2, 3]
    assert scored["sentence_number"].tolist() == [1, 2, 1, 1]
    assert scored["input_caption_row"].tolist() == ["x", "x", "y", "z"]
    alone = Scorer("memory").score(rows_of("A cat."))
    assert scored["score"][1] == pytest.approx(alone["score"][0])
    assert "empty" in scored["problem"][2]


def test_a_threshold_from_sentences_trims_captions(photos):
    scorer, said = Scorer("memory"), ["A dog.", "A cat.", "A bus."]
    each = scorer.score(rows_of(" ".join(said)), sentences=True)
    worst = said[each["score"].argmin()]
    kept = " ".join(one for one in said if one != worst)
    threshold = save_threshold(each["score"].median(), each)
    found = scorer.score(rows_of(" ".join(said), kept, worst, ""), threshold=threshold)
    assert found["trimmed"].tolist() == [kept, kept, "", ""]
    assert found["left_out"].tolist() == [worst, "", worst, ""]
    assert found["accept"].tolist() == [False, True, False, False]
    assert found["score"][0] == each["score"].min()
    assert (found["problem"] != "").tolist() == [False, False, False, True]


def test_a_threshold_from_captions_is_refused_for_sentences(photos):
    scorer, rows = Scorer("memory"), rows_of("A dog. A cat.")
    threshold = save_threshold(0.0, scorer.score(rows))
    with pytest.raises(ValueError, match="is for whole captions"):
        scorer.score(rows, threshold=threshold, sentences=True)
    with pytest.raises(ValueError, match="references judge whole captions"):
        scorer.score(rows, references={"photos/a.png": ["a dog"]}, sentences=True)


def test_a_threshold_gives_its_own_method(photos):
    rows = rows_of("A dog.")
    fused = Scorer("memory", method="fused").score(rows)
    threshold = save_threshold(0.0, fused)
    found = Scorer.from_threshold(threshold).score(rows, threshold=threshold)
    assert (found["score"][0], found["scorer"][0]) == (fused["score"][0], fused["scorer"][0])
    with pytest.raises(ValueError, match="another scorer"):
        Scorer("memory").score(rows, threshold="threshold.json")


LISTED = "Here:\n\n### Pets\n- **Cat:** asleep. A dog too.\n\n### Food\n1. A pizza.\n\nThe end."


def test_trimming_keeps_the_layout():
    assert trim(LISTED, [True] * 7) == LISTED
    kept = trim(LISTED, [False, True, False, True, False, False, True])
    assert kept == "### Pets\n- A dog too.\n\nThe end."


def by_length(items):
    return np.array([-len(text) for text in items.sentences], float)


def test_a_heading_and_a_pronoun_go_with_what_they_depend_on(photos):
    long = "A very large horse stands here."
    caption = f"# All\n## Pets\nA cat. It naps.\n## Farm\n- {long} It eats.\n- Its mane too."
    scorer = Scorer("memory", method=by_length)
    each = scorer.score(rows_of(caption, "It rains."), sentences=True)
    assert each["score"].tolist() == [-6, -7, -6, -8, -31, -31, -31, -31, -9]
    found = scorer.score(rows_of(caption), threshold=save_threshold(-20, each))
    assert found["trimmed"][0] == "# All\n## Pets\nA cat. It naps."
    again = scorer.score(each)  # as when a threshold is renewed
    assert again["score"].tolist() == each["score"].tolist()


def run(mapapsp, script):
    for line in script.replace("\\\n", "").splitlines():
        result = mapapsp(*shlex.split(line)[1:])
        assert result.exit_code == 0, result.output


@pytest.fixture
def labelled(photos, mapapsp, monkeypatch):
    """The manual's first steps, and labels as its page saves them. No thing is ever found."""
    monkeypatch.setattr("mapapsp_core.extract.checker._contrast", lambda *_: (0.0, 0.05, 0))
    monkeypatch.setattr("mapapsp_core.method.grounded.cosines", lambda *two: cosines(*two) / 10)
    false = "A zebra & a lion, a tiger, a bear, a fox and an owl."
    for number in range(200):
        write_image(photos / f"photos/{number}.png")
    rows = [
        r for n in range(200) for r in rows_of(f"All is calm. {false}", image=f"photos/{n}.png")
    ]
    for name in ("long.csv", "new.csv"):
        pd.DataFrame(rows).to_csv(name, index=False)
    run(mapapsp, block("book/trim_captions.md", "bash", "--sentences"))
    sentences = pd.read_csv("sentences.csv")
    sentences.assign(loss=sentences["sentence_number"] - 1).to_csv("labelled.csv", index=False)


def test_the_walk_through_goes_from_long_captions_to_trimmed_ones(labelled, mapapsp):
    run(mapapsp, block("book/trim_captions.md", "bash", "trimmed.csv"))
    saved = json.loads(Path("sentence_threshold.json").read_bytes())
    assert (saved["rows"], saved["n"]) == (400, 200)
    trimmed = pd.read_csv("trimmed.csv")["trimmed"]
    assert (trimmed == "All is calm.").mean() > 0.5
    assert trimmed.dropna().str.contains("zebra").mean() < 0.2


def test_a_threshold_of_the_old_recipe_opens_and_its_message_renews_it(labelled, mapapsp):
    old = ROOT / "tests/formats/threshold_v3_grounded.json"
    assert SavedThreshold.read(old).method == "grounded"
    refused = mapapsp("score", "new.csv", "--threshold", old, "--out", "trimmed.csv")
    assert refused.exit_code == 1
    commands = refused.output.replace("LABELLED", "labelled").splitlines()[-2:]
    run(mapapsp, "\n".join(commands))
    assert SavedThreshold.read("renewed.json").unit == "trimmed caption"
    run(mapapsp, "mapapsp score new.csv --threshold renewed.json --out trimmed.csv")


def test_the_report_marks_a_doubtful_claim_and_outlines_what_was_found(photos, mapapsp):
    row = rows_of("A green cup & a Green Cupboard.")[0] | {"doubtful": "green cup, no cat"}
    row["found"] = json.dumps({"cup": [0.5, 0, 0.75, 0.25]})
    rows = [
        row | {"score": 1, "loss": 1},
        row | {"image": "b.png", "score": 0, "loss": 0, "found": "yes"},
    ]
    pd.DataFrame(rows).to_csv("scored.csv", index=False)
    run(mapapsp, "mapapsp evaluate scored.csv --out report.html")
    card = BeautifulSoup(Path("report.html").read_text("utf-8"), "html.parser").select_one(".card")
    assert [mark.text for mark in card.select("mark")] == ["green cup", "green cup, no cat"]
    window = card.select_one(".window")
    assert (window.text, window["style"]) == ("cup", "left: 50%; top: 0%; width: 25%; height: 25%")
