"""CIDEr-D and METEOR 1.5 for each caption, as pycocoevalcap computes them. Needs Java."""

import atexit
import math
import shutil
import subprocess
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from pycocoevalcap.cider.cider_scorer import CiderScorer, cook_refs, cook_test
from pycocoevalcap.meteor import meteor
from pycocoevalcap.tokenizer import ptbtokenizer

from mapapsp_core.data.records import tidy

Corpus = Mapping[str, Sequence[str]]  # image id to reference captions

# Without a fixed locale, METEOR may print decimal commas and read another encoding.
_JAVA_OPTIONS = ("-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8")


def caption_similarity(captions: Mapping[str, str], corpora: Sequence[Corpus]) -> pd.DataFrame:
    """The `cider` (0 to 10) and `meteor` (0 to 1) of each caption, indexed by image id.

    CIDEr's document frequencies come from the whole corpus that an image belongs to, so a
    caption's value does not depend on which other images have a caption.
    """
    if unknown := captions.keys() - {id_ for corpus in corpora for id_ in corpus}:
        raise ValueError(f"there are no reference captions for {min(unknown)}")
    hypotheses = _tokenize({id_: [caption] for id_, caption in captions.items()})
    tokenized = [_tokenize(corpus) for corpus in corpora if corpus]
    judges = {id_: one for one in map(_Cider, tokenized) for id_ in one.corpus}
    ciders = [judges[id_].of(id_, text) for id_, (text,) in hypotheses.items()]
    references = {id_: texts for corpus in tokenized for id_, texts in corpus.items()}
    meteors = _meteor(hypotheses, {id_: references[id_] for id_ in hypotheses})
    return pd.DataFrame({"cider": ciders, "meteor": meteors}, pd.Index(hypotheses))


def cider(captions: Sequence[tuple[str, str]], corpus: Corpus) -> list[float]:
    """CIDEr alone for pairs of an image id and a caption, or NaN if the corpus lacks the image."""
    weighed = _Cider(_tokenize(corpus))
    said = _tokenize({str(n): [caption] for n, (_, caption) in enumerate(captions)}).values()
    pairs = zip(captions, said, strict=True)
    return [weighed.of(id_, text) if id_ in corpus else math.nan for (id_, _), (text,) in pairs]


class _Cider(CiderScorer):  # type: ignore[misc]
    """pycocoevalcap's CIDEr-D, with its word weights fixed once for any number of captions."""

    def __init__(self, corpus: Corpus) -> None:
        if len(corpus) < 2:
            raise ValueError(
                "CIDEr needs the references of at least two images: one alone scores 0"
            )
        super().__init__()
        self.corpus = corpus
        self.crefs: Any = map(cook_refs, corpus.values())
        self.compute_doc_freq()

    @property
    def ref_len(self) -> float:
        """pycocoevalcap would set this from the number of captions in each call."""
        return math.log(len(self.corpus))

    @ref_len.setter
    def ref_len(self, _: float) -> None:
        pass

    def of(self, image_id: str, caption: str) -> float:
        """One caption's CIDEr."""
        self.crefs, self.ctest = [cook_refs(self.corpus[image_id])], [cook_test(caption)]
        return float(self.compute_cider()[0])


def _java() -> list[str]:
    if not (java := shutil.which("java")):
        raise OSError("CIDEr and METEOR need Java, and there is no `java` on the PATH")
    return [java, *_JAVA_OPTIONS]


def _tokenize(corpus: Corpus) -> Corpus:
    """pycocoevalcap's tokenizer, fed through a pipe: its wrapper writes into its own package."""
    if empty := [id_ for id_, texts in corpus.items() if not texts]:
        raise ValueError(f"there are no reference captions for {empty[0]}")
    # A line break would shift later captions onto other images; `|||` is METEOR's separator.
    lines = [tidy(text.replace("|||", " ")) for texts in corpus.values() for text in texts]
    jar = Path(ptbtokenizer.__file__).with_name(ptbtokenizer.STANFORD_CORENLP_3_4_1_JAR)
    tool = ["-cp", str(jar), "edu.stanford.nlp.process.PTBTokenizer"]
    done = subprocess.run(
        [*_java(), *tool, "-preserveLines", "-lowerCase"],
        input="".join(f"{line}\n" for line in lines),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    output = done.stdout.split("\n")[:-1]
    if done.returncode or len(output) != len(lines):
        raise OSError(f"the caption tokenizer failed. Java said: {done.stderr.strip()}")
    kept = (
        " ".join(w for w in line.split() if w not in ptbtokenizer.PUNCTUATIONS) for line in output
    )
    return {id_: [next(kept) for _ in texts] for id_, texts in corpus.items()}


class _Meteor(meteor.Meteor):  # type: ignore[misc]
    """pycocoevalcap's scorer on a process that we own. Its own clean-up hangs after an error."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.meteor_p, self.lock = process, threading.Lock()

    def __del__(self) -> None:
        pass


@cache
def _meteor_process(*java: str) -> "subprocess.Popen[bytes]":
    """It takes many seconds to start, so one serves the whole run."""
    jar = Path(meteor.__file__).with_name(meteor.METEOR_JAR)
    command = [*java, "-Xmx2G", "-jar", str(jar), "-", "-", "-stdio", "-l", "en", "-norm"]
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    atexit.register(process.kill)
    return process


def _meteor(hypotheses: Corpus, references: Corpus) -> list[float]:
    process = _meteor_process(*_java())
    try:
        return list(_Meteor(process).compute_score(references, hypotheses)[1])
    except BaseException as error:  # its answers would now be out of step with our questions
        _meteor_process.cache_clear()
        process.kill()
        said = process.communicate()[1].decode(errors="replace").strip()
        if isinstance(error, BrokenPipeError | ValueError):  # how a dead process shows itself
            raise OSError(f"METEOR failed. Java said: {said}") from error
        raise
