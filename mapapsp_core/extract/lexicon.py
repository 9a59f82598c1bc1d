"""What the hard negatives need from WordNet: nouns to put in, and nouns too close to use."""

import io
import os
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import nltk
import yaml
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from mapapsp_core.files import bundled

# WordNet's 45 lexicographer files, by number. Only those that we draw nouns from need a name.
_CATEGORIES = {5: "animal", 6: "artifact", 13: "food", 17: "object", 20: "plant", 27: "substance"}
_CATEGORY_COUNT = 45
# Times that a sense occurs in WordNet's tagged corpus: a floor that keeps the nouns familiar.
_MIN_USES = 3
# WordNet does not say which nouns can be counted. Kinds of these mostly cannot.
_MASS_ROOTS = ("matter.n.03", "fabric.n.01", "drug.n.01", "building_material.n.01")
_NOT_COUNTED = frozenset({
    "algae", "ammo", "ammunition", "architecture", "armor", "art", "artillery", "bacteria",
    "baggage", "bark", "beef", "bombproof", "buckskin", "cargo", "cattle", "corn", "dice", "earth",
    "equipment", "foliage", "freight", "furniture", "handiwork", "hardware", "jewelry", "land",
    "lather", "livestock", "luggage", "machinery", "merchandise", "mulch", "output", "oxen",
    "pollen", "pottery", "pseudophloem", "scenery", "soil", "stuff", "transportation", "trash",
    "trouser", "underwear", "wildlife", "woodwork", "xylem",
})  # fmt: skip
# Nouns that can stand in the singular with no article, as in "covered in snow".
MASS_NOUNS = (
    "bread", "butter", "cheese", "chocolate", "clay", "coal", "coffee", "cotton", "dust", "foam",
    "fog", "gold", "grass", "gravel", "hay", "honey", "ice", "ink", "lava", "leather", "milk",
    "moss", "mud", "oil", "paint", "rice", "salt", "sand", "silk", "smoke", "snow", "soap", "soup",
    "steam", "steel", "sugar", "tea", "water", "wine", "wool",
)  # fmt: skip


class _SystemWordNet(WordNetCorpusReader):  # type: ignore[misc]
    """WordNet as Linux distributions ship it, without the `lexnames` file that NLTK reads."""

    def open(self, file: str) -> Any:
        if file != "lexnames":
            return super().open(file)
        names = (
            f"noun.{_CATEGORIES[n]}" if n in _CATEGORIES else n for n in range(_CATEGORY_COUNT)
        )
        return io.StringIO("".join(f"{n} {name} 0\n" for n, name in enumerate(names)))

    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping to other languages, which needs NLTK's own copy."""


@cache
def wordnet() -> Any:
    """WordNet 3.0, from `$WNSEARCHDIR`, `/usr/share/wordnet` or NLTK's data folder."""
    folder = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
    if (folder / "data.noun").exists():
        nltk.data.path.append(str(folder))  # NLTK reads only from folders on this list
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            return _SystemWordNet(str(folder), None)
    try:
        nltk.corpus.wordnet.ensure_loaded()
    except LookupError as error:
        raise OSError(
            "hard negatives need WordNet: run `python -m nltk.downloader wordnet`, "
            "or install the system package (Debian: wordnet-base)"
        ) from error
    return nltk.corpus.wordnet


@cache
def count_nouns() -> tuple[str, ...]:
    """Familiar one-word names of countable things that could be photographed."""
    words = {key.split("%")[0] for key, n in _uses().items() if "%1:" in key and n >= _MIN_USES}
    return tuple(sorted(word for word in words if _is_count_noun(word)))


@cache
def noun_kinds() -> list[dict[str, Any]]:
    """Lists of everyday nouns that can take each other's place. The file describes them."""
    return list(yaml.safe_load((bundled("data_manifests") / "noun_kinds.yaml").read_bytes()))


def kinds_of(noun: str) -> list[dict[str, Any]]:
    """The kinds that list a noun or, if none does, those above its commonest sense."""
    listed = [kind for kind in noun_kinds() if noun in "/".join(kind["words"]).split("/")]
    senses = [] if " " in noun else wordnet().synsets(noun, "n")[:1]
    above = {name for sense in senses for name in ancestors(sense)}
    return listed or [kind for kind in noun_kinds() if above.intersection(kind.get("under", []))]


def ancestors(sense: Any) -> set[str]:
    """The names of a sense and of everything above it."""
    return {above.name() for path in sense.hypernym_paths() for above in path}


def uses_of(lemma: Any) -> int:
    """How often a word has one sense in WordNet's tagged corpus."""
    return _uses().get(lemma.key(), 0)


def implied_by(word: str, noun: str) -> bool:
    """Whether `word` is `noun`, or a synonym or hypernym of any of its senses."""
    return word == noun or not _lineage(word)[0].isdisjoint(_lineage(noun)[1])


def names_a_thing(word: str) -> bool:
    """Whether a word's first sense as a noun is physical: "building" is, "standing" is not."""
    return any(_is_physical(sense) for sense in wordnet().synsets(word, "n")[:1])


def _is_physical(sense: Any) -> bool:
    return sense.lexname().removeprefix("noun.") in _CATEGORIES.values()


@cache
def _lineage(word: str) -> tuple[frozenset[Any], frozenset[Any]]:
    """A noun's senses, and those senses with everything above them."""
    senses = frozenset(wordnet().synsets(word, "n"))
    return senses, frozenset(s for sense in senses for path in sense.hypernym_paths() for s in path)


@cache
def _uses() -> dict[str, int]:
    """How often each sense occurs in the tagged corpus. NLTK would search the file for each."""
    with wordnet().open("cntlist.rev") as file:
        return {key: int(count) for key, _, count in map(str.split, file.read().splitlines())}


def _is_count_noun(word: str) -> bool:
    if not word.isalpha() or len(word) < 3 or word in _NOT_COUNTED or word in MASS_NOUNS:
        return False
    if word.endswith(("s", "ing")) or wordnet().morphy(word, "n") != word:
        return False
    usual = max(wordnet().lemmas(word), key=uses_of)
    sense = usual.synset()
    return (
        _is_physical(sense)
        and usual.name() == word  # not a name
        and sense.min_depth() >= 6  # not as vague as "object" or "device"
        and not sense.usage_domains()  # not slang or a trade name
        and ancestors(sense).isdisjoint(_MASS_ROOTS)
    )
