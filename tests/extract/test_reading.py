"""What spaCy's parse says that a sentence claims."""

import pytest

from mapapsp_core.extract.reading import parser, read_claims
from mapapsp_core.files import bundled
from tests.support import need, need_negatives

spacy = need("spacy")


@pytest.mark.parametrize(
    ("sentence", "claims"),
    [
        ("A lorry, an aeroplane and a kite pass a stop sign.", "lorry,aeroplane,kite,stop sign"),
        ("There are scissors on a toilet.", "scissors,toilet"),
        ("A teddy bear eats a hot dog.", "teddy bear,hot dog"),
        ("A hoverboard is near a smartphone.", "hoverboard,smartphone"),
        ("Overall, a cup stands on a saucer.", "cup,saucer"),
        ("A spoon lies in the foreground.", "spoon"),
        ("The coffee is a deep orange.", "coffee"),
        ("There is an orange.", "orange"),
        ("A cat looks at the camera.", "cat"),
        ("A man holds a camera.", "man,camera"),
        ("A calm scene, with a cosy atmosphere.", ""),
        ("There is no cat.", "no cat"),
        ("No people are visible.", "no people"),
        ("A cat without a hat.", "cat,no hat"),
        ("There are no dogs or horses.", "no dogs,no horses"),
        ("There is no dog, and a cat sleeps.", "no dog,cat"),
        ("The man is not wearing a helmet.", "man,no helmet"),
        ("The cat is not asleep.", "cat"),
        ("There are no other cars.", ""),
        ("A grey cup is on a saucer.", "cup,gray cup,saucer"),
        ("The bus is red.", "bus,red bus"),
        ("The bus is not red.", "bus"),
        ("A black and white cat sleeps.", "cat"),
        ("Four cups are on a table.", "cups,four cups,table"),
        ("There are 3 dogs.", "dogs,three dogs"),
        ("There are at least two dogs.", "dogs"),
    ],
)
def test_a_sentence_gives_its_claims(sentence, claims):
    (found,) = read_claims([sentence])
    assert ",".join(f"{claim.value} {claim.written}".strip() for claim in found) == claims


def test_one_line_says_how_to_get_a_missing_model(monkeypatch):
    def absent(name, **_):
        raise OSError(f"[E050] Can't find model '{name}'.")

    monkeypatch.setattr(spacy, "load", absent)
    with pytest.raises(OSError, match=r"^[^\n]*`python -m spacy download en_core_web_sm`$"):
        parser.__wrapped__()


def test_the_listed_nouns_are_wordnets_that_name_no_thing():
    need_negatives()
    from mapapsp_core.extract.things import is_thing

    listed = set((bundled("data_manifests") / "nouns.txt").read_text("utf-8").splitlines())
    for noun in ("kite", "toilet", "building", "mountain", "puppy", "flag", "coin", "towel"):
        assert is_thing(noun)
        assert noun not in listed
    for noun in ("atmosphere", "kitchen", "image", "day"):
        assert not is_thing(noun)
        assert noun in listed
