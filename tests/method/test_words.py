import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapapsp_core.method.words import split_sentences, things_in
from tests.support import need_negatives


@pytest.mark.parametrize(
    "sentences",
    [
        ["a dog runs"],
        ["A dog runs.", "a cat sleeps!", "Why?"],
        ["Mr. Smith walks a St. Bernard.", "It is 3.5 m long."],
        ['The sign says "Stop."', "A car waits."],
        ["There are two things: 1. A cup.", "2. A fork."],
        ["It reads 10.", "A cat sleeps . ."],
    ],
)
def test_sentences_are_cut_where_a_reader_would(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@given(st.text('aB .!?1:"', max_size=40))
def test_no_word_is_lost_and_a_sentence_is_not_cut_again(text):
    sentences = split_sentences(text)
    assert " ".join(sentences).split() == text.split()
    assert all(split_sentences(one) == [one] for one in sentences)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Two WOMEN hold knives and a knife.", ["knife", "woman"]),
        ("A teddy bear eats a hot dog.", ["hot dog", "teddy bear"]),
        ("It is hot. Dog days.", ["dog"]),
        ("A calm scene in a kitchen, with a cosy atmosphere.", []),
    ],
)
def test_things_are_found_in_any_form(text, found):
    assert things_in(text) == found


def test_the_list_of_things_keeps_frequent_nouns_that_can_be_pointed_at():
    need_negatives()
    from mapapsp_core.extract.things import list_of_things

    often = "Two puppies chase a teddy bear in the kitchen, in a happy atmosphere."
    lines = list_of_things([often] * 8 + ["A zebra."] * 7).splitlines()
    names = {line.split(",")[0]: line for line in lines if not line.startswith("#")}
    assert names["puppy"] == "puppy,puppies"
    assert names["teddy bear"] == "teddy bear,teddy bears"
    assert not names.keys() & {"zebra", "kitchen", "atmosphere", "happy"}
