import math
import os

import pytest

from tests.support import need, need_program

metrics = need("mapapsp_core.extract.models.caption_metrics")
need_program("java")

REFERENCES = {
    "dog": ["A brown dog runs fast."],
    "cat": ["Two cats sleep, curled up!"],
    "bus": ["The red bus has stopped"],
    "sky": ["Clouds drift over hills"],
}


@pytest.fixture(scope="module")
def measured():
    captions = {"dog": "a brown\u2028dog\rruns |||\nfast", "cat": "", "bus": "the red bus"}
    return metrics.caption_similarity(captions, [REFERENCES])


def test_a_perfect_caption_scores_the_top_of_each_scale_despite_line_breaks(measured):
    assert measured.loc["dog"].tolist() == pytest.approx([10, 1])


def test_an_empty_caption_scores_zero(measured):
    assert measured.loc["cat"].tolist() == [0, 0]


def test_hand_worked_cider_d(measured):
    # No word recurs between images, so all weights are equal. 3 of 5 words is 2 of 4 bigrams, ...
    cosines = [math.sqrt(3 / 5), math.sqrt(2 / 4), math.sqrt(1 / 3), 0]
    length_penalty = math.exp(-(2**2) / (2 * 6**2))
    assert measured.loc["bus", "cider"] == pytest.approx(10 * sum(cosines) / 4 * length_penalty)


def test_cider_ignores_which_other_images_have_a_caption():
    corpus = {"a": ["a red dog runs"], "b": ["a red cat"], "c": ["one blue bus"]}
    alone, among = (
        metrics.caption_similarity({"a": "a red dog", **others}, [corpus])["cider"]["a"]
        for others in ({}, {"b": "a cat"})
    )
    assert alone == among > 0
    with pytest.raises(ValueError, match="at least two images"):
        metrics.caption_similarity({"a": "a dog"}, [{"a": ["a dog"]}])


def test_tokens_equal_those_of_pycocoevalcaps_own_wrapper():
    texts = ["It's a dog's (red) ball -- isn't it?", 'A "café" at 3:30, U.S. style...']
    theirs = metrics.ptbtokenizer.PTBTokenizer().tokenize({"a": [{"caption": t} for t in texts]})
    assert metrics._tokenize({"a": texts}) == theirs


def test_missing_or_failing_java_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OSError, match="no `java` on the PATH"):
        metrics.caption_similarity({"dog": "a dog"}, [REFERENCES])
    (tmp_path / "java").write_text("#!/bin/sh\necho 'no heap left' >&2\nexit 1\n")
    os.chmod(tmp_path / "java", 0o755)
    with pytest.raises(OSError, match=r"tokenizer failed.*no heap left"):
        metrics.caption_similarity({"dog": "a dog"}, [REFERENCES])
    with pytest.raises(OSError, match=r"METEOR failed.*no heap left"):
        metrics._meteor({"a": ["x"]}, {"a": ["x"]})
