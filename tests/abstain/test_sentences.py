"""Long captions: each is read whole, and can be trimmed to its supported sentences."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
import skimage
from bs4 import BeautifulSoup

from mapapsp_core import Scorer
from mapapsp_core.abstain.thresholds import SavedThreshold
from mapapsp_core.method.words import things_in
from tests.abstain.conftest import block
from tests.miniature import write_image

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
    assert (why["things"][-1]["text"], len(why["sentences"])) == ("cat", 6)
    assert len(why["neighbours"]) == 15


def test_the_end_of_a_sentence_that_the_encoder_cannot_hold_is_read(photos, hashed):
    start = " ".join(["very"] * 30)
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


def test_the_walk_through_goes_from_long_captions_to_trimmed_ones(photos, mapapsp):
    def run(containing):
        script = block("book/your_model.md", "bash", containing).replace("\\\n", "")
        for line in script.splitlines():
            words = shlex.split(line)[1:]
            result = mapapsp(*words, *["--memory", "memory"] * ("long.csv" in words))
            assert result.exit_code == 0, result.output

    false = "A <b>zebra</b>, a lion, a tiger, a bear, a fox and an owl."
    for number in range(200):
        write_image(photos / f"photos/{number}.png")
    rows = [r for n in range(200) for r in rows_of(f"It is calm. {false}", image=f"photos/{n}.png")]
    for name in ("long.csv", "new.csv"):
        pd.DataFrame(rows).to_csv(name, index=False)
    run("--sentences")
    sentences = pd.read_csv("sentences.csv")
    sentences.assign(loss=sentences["sentence_number"] - 1).to_csv("sentences.csv", index=False)
    run("trimmed.csv")
    saved = json.loads(Path("sentence_threshold.json").read_bytes())
    assert (saved["rows"], saved["n"]) == (400, 200)
    trimmed = pd.read_csv("trimmed.csv")["trimmed"]
    assert (trimmed == "It is calm.").mean() > 0.5
    assert trimmed.dropna().str.contains("zebra").mean() < 0.1
    page = BeautifulSoup(Path("sentence_report.html").read_text("utf-8"), "html.parser")
    card = page.select_one(".card b")
    assert card.text == false
    assert {mark.text for mark in card.select("mark")} <= set(things_in(false))
    assert card.select("mark")
