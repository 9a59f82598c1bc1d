"""`mapapsp label`, and its page in a real browser."""

import pandas as pd
import pytest

from tests.miniature import write_image

ODD = '=1+1, "</script><img src=x onerror=alert(1)>" caf\u00e9'


@pytest.fixture
def sentences(tmp_path, monkeypatch):
    """31 captions. Each has a true sentence, a false one, and one that got no score."""
    monkeypatch.chdir(tmp_path)
    for number in range(31):
        write_image(tmp_path / f"{number}.png")
    said = [("A cat.", 0.987654), (ODD, -0.123456), ("????", None)]
    rows = [
        (f"{number}.png", text, number + 1, place, score, "papsp-sentences")
        for number in range(31)
        for place, (text, score) in enumerate(said, 1)
    ]
    columns = ["image", "prediction", "caption_row", "sentence_number", "score", "scorer"]
    (table := pd.DataFrame(rows, columns=columns)).to_csv("sentences.csv", index=False)
    return table


def test_keys_label_and_survive_a_reload_and_calibrate_reads_what_is_saved(
    sentences, browser, mapapsp, tmp_path
):
    assert mapapsp("label", "sentences.csv", "--out", "label.html").exit_code == 0
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.goto((tmp_path / "label.html").as_uri())
    page.wait_for_selector("[aria-current]")
    assert page.locator("li").all_inner_texts() == ["A cat.", ODD]
    assert page.locator("img").evaluate("image => image.naturalWidth") > 0
    assert "0.98" not in page.inner_text("body")
    for key in ["f", "ArrowUp", *"tf" * 10, "t"]:  # the first label is corrected
        page.keyboard.press(key)
    page.reload()
    assert page.inner_text("[aria-current]") == ODD
    for key in ["F", *"tf" * 19, "t"]:  # the last caption stays unfinished
        page.keyboard.press(key)
    assert "30 of 31" in page.inner_text("#progress")
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as("labelled.csv")
    saved = pd.read_csv("labelled.csv")
    assert saved["loss"].fillna(-1).tolist() == [0, 1, -1] * 30
    assert saved["prediction"][1] == f"'{ODD}"  # a spreadsheet must not run it
    assert not saved["caption_row"].is_monotonic_increasing
    result = mapapsp("calibrate", "labelled.csv", "--risk", 0.3, "--json")
    assert '"threshold": 0.987654' in result.output
    assert '"unit": "trimmed caption"' in result.output
    assert not problems


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loss": 1}, "already has a `loss`"),
        ({"score": None}, "no row of sentences.csv has a score"),
        ({"image": "gone.png"}, "--images"),
    ],
)
def test_a_table_that_cannot_be_labelled_gets_a_message(sentences, mapapsp, change, message):
    sentences.assign(**change).to_csv("sentences.csv", index=False)
    result = mapapsp("label", "sentences.csv", "--out", "label.html")
    assert result.exit_code == 1
    assert message in result.output
