import re

import pytest

from tests.support import need_negatives

negatives = need_negatives()
hard_negatives, lexicon = negatives.hard_negatives, negatives.lexicon


def test_every_noun_changes_and_nothing_else():
    (found,) = hard_negatives(["The dog sleeps under the red table."], count=20)
    assert len(set(found)) == 20
    for text in found:
        nouns = re.fullmatch(r"The (\w+) sleeps under the red (\w+)\.", text).groups()
        assert not {"dog", "table"} & set(nouns)


def test_one_noun_changes_one():
    for text in hard_negatives(["the dog sleeps under the table"], count=20, rule="one_noun")[0]:
        assert ("dog" in text.split()) != ("table" in text.split())


def test_seeded_and_independent_of_the_batch():
    alone = hard_negatives(["a dog on a sofa"])
    assert hard_negatives(["a cat", "a dog on  a sofa"])[1:] == alone
    assert hard_negatives(["a dog on a sofa"], seed=1) != alone


@pytest.mark.parametrize(
    ("noun", "banned"),
    [
        ("car", {"automobile", "machine", "vehicle", "container", "cab", "taxi"}),
        ("sofa", {"couch", "divan"}),
        ("zebra", {"mammal"}),
    ],
)
def test_no_synonym_hypernym_or_hyponym_is_used(noun, banned):
    assert banned <= set(lexicon.count_nouns())
    (found,) = hard_negatives([f"the {noun} is here"], count=450)
    assert not banned & {text.split()[1] for text in found}


def test_articles_and_number_agree():
    for text in hard_negatives(["An apple and two dogs"], count=100)[0]:
        article, single, _, _, plural = text.split()
        if single[0] not in "hu":  # "an hour", "a uniform"
            assert article == ("An" if single[0] in "aeio" else "A")
        unchanging = ("fish", "sheep", "aircraft")
        assert plural not in lexicon.count_nouns() or plural.endswith(unchanging)


def test_a_noun_with_no_article_becomes_a_mass_noun():
    for text in hard_negatives(["the hill is covered in snow"], count=10)[0]:
        assert text.split()[-1] in lexicon.MASS_NOUNS


def test_words_that_are_only_grammar_stay():
    (found,) = hard_negatives(["a couple of zebras standing in front of the barn"])
    assert all(re.fullmatch(r"a couple of \w+ standing in front of the \w+", t) for t in found)


@pytest.mark.parametrize("caption", ["", "very quickly", "!!!"])
def test_a_caption_with_no_noun_gets_bare_noun_phrases(caption):
    (found,) = hard_negatives([caption])
    assert len(set(found)) == 3
    assert all(re.fullmatch(r"an? \w+", text) for text in found)


def test_the_released_rules_keep_their_words():
    caption = ["A bear is looking at the camera."]
    assert hard_negatives(caption)[0][0] == "An additive is looking at the hospital."
    assert hard_negatives(caption, rule="one_noun")[0][0] == "A diaphragm is looking at the camera."


@pytest.mark.parametrize(
    ("caption", "wanted", "unwanted"),
    [
        ("The dog sleeps on a couch.", "The cat sleeps on a couch.", "The bed sleeps on a couch."),
        ("A puppy is asleep.", "An elephant is asleep.", "A dog is asleep."),
        ("a school bus is parked", "an airplane is parked", "a school truck is parked"),
        ("two hot dogs on a plate", "two pizzas on a plate", "two hot cats on a plate"),
        ("a slice of pizza", "a slice of bread", "a slice of sandwich"),
        ("a man holds his cup", "a man holds his bowl", "a woman holds his cup"),
        ("a car on the road", "a car on the beach", "a car on the street"),
        ("a person is smiling", "a zebra is smiling", "a woman is smiling"),
        ("a herd of zebra standing", "a herd of cows standing", "a herd of cow standing"),
    ],
)
def test_same_kind_swaps_one_thing_for_its_like(caption, wanted, unwanted):
    (found,) = hard_negatives([caption], count=20, rule="same_kind")
    assert len(set(found)) == 20
    assert wanted in found
    assert unwanted not in found


def test_same_kind_changes_each_noun_in_turn():
    (found,) = hard_negatives(["a dog on a bench in a kitchen"], rule="same_kind")
    changed = [{"dog", "bench", "kitchen"} - set(text.split()) for text in found]
    assert sorted(map(list, changed)) == [["bench"], ["dog"], ["kitchen"]]


@pytest.mark.parametrize("word", ["dog", "bank", "kettle", "table", "church"])
def test_the_uses_of_each_sense_are_nltks(word):
    lemmas = lexicon.wordnet().lemmas(word)
    assert [lexicon._uses().get(one.key(), 0) for one in lemmas] == [one.count() for one in lemmas]
