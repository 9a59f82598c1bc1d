import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapapsp_core.method.words import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["a dog runs"],
        ["A dog runs.", "a cat sleeps!", "Why?"],
        ["Mr. Smith walks a St. Bernard.", "It is 3.5 m long."],
        ['The sign says "Stop."', "A car waits."],
        ["There are two things: 1. A cup.", "2. A fork."],
        ["It holds approx. 60 ml.", "It is no. 2, served at 9 a.m. with milk.", "A horse waits."],
        ["It bears the letter X.", "A giraffe reads J. K. Rowling."],
        ["It is 9 a.m.", "Two cats say no.", "A dog barks."],
        ["It reads 10.", "A cat sleeps . ."],
    ],
)
def test_sentences_are_cut_where_a_reader_would(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@given(st.text('aB .!?:"', max_size=40))
def test_nothing_is_lost_and_a_sentence_is_not_cut_again(text):
    sentences = split_sentences(text)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(split_sentences(one) == [one] for one in sentences)


def test_a_missing_space_hides_no_sentence():
    assert split_sentences("A cup is here.A horse too.") == ["A cup is here.", "A horse too."]


def test_a_line_ends_a_sentence_and_markup_is_not_read():
    text = (
        "## Pets\n\n- **Cat:** asleep\n  * a `red` bed\n\n---\n1. A dog. **It barks.** Why\n> 2 * 3"
    )
    said = ["Pets", "Cat: asleep", "a red bed", "A dog.", "It barks.", "Why", "2 * 3"]
    assert split_sentences(text) == said
