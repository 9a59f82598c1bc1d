"""Match the image paths of two tables, which may start from different folders."""

from collections import defaultdict
from pathlib import PureWindowsPath

from mapapsp_core.abstain.files.images import image_id, stem_and_ending

Parts = tuple[str, ...]  # a file's name without its ending, and then its folders from the inside


def matching_paths(ours: list[str], theirs: list[str]) -> list[str]:
    """For each of our paths, the only one of theirs that ends as it does, or an empty text."""
    index, exact = _Index(theirs), set(theirs)
    found = {name: name if name in exact else index.only_match(name) for name in set(ours)}
    claims = defaultdict(list)
    for name, match in found.items():
        claims[match].append(name)
    for match, names in claims.items():
        if not _are_one_file(names):  # as when x/a.jpg and y/a.jpg both fit a.jpg
            found |= {name: "" for name in names if name != match}
    return [found[name] for name in ours]


class _Index:
    def __init__(self, names: list[str]) -> None:
        self._whole: dict[Parts, list[tuple[str, str]]] = defaultdict(list)
        self._longer: dict[Parts, list[tuple[str, str]]] = defaultdict(list)
        for name in names:
            parts, ending = _from_the_end(name)
            self._whole[parts].append((name, ending))
            for length in range(1, len(parts)):
                self._longer[parts[:length]].append((name, ending))

    def only_match(self, name: str) -> str:
        parts, ending = _from_the_end(name)
        shorter = (self._whole.get(parts[:n], []) for n in range(1, len(parts) + 1))
        lists = (*shorter, self._longer.get(parts, []))
        alike = (n for own in lists for n, end in own if not (end and ending) or end == ending)
        first = next(alike, "")
        return "" if next(alike, "") else first


def _from_the_end(name: str) -> tuple[Parts, str]:
    path = PureWindowsPath(name)
    stem, ending = stem_and_ending(path.name)
    return (image_id(stem), *map(str.casefold, reversed(path.parent.parts))), ending


def _are_one_file(names: list[str]) -> bool:
    paths, endings = zip(*map(_from_the_end, names), strict=True)
    longest = max(paths, key=len)
    return len(set(endings) - {""}) < 2 and all(longest[: len(own)] == own for own in paths)
