"""Fill a store's large memories. It scores items on the way, so it stands above `features`."""

from functools import partial
from pathlib import Path

from mapapsp_core.data.records import EVALUATION_ROLES
from mapapsp_core.extract.catalogue import open_catalogue
from mapapsp_core.extract.job import FeatureJob
from mapapsp_core.extract.partial import plan_retrieved, search_retrieved
from mapapsp_core.extract.plans import ReadDataset
from mapapsp_core.extract.stream import Stream
from mapapsp_core.extract.survey import Survey
from mapapsp_core.store.manifests import EncoderSpec, Profile
from mapapsp_core.study.sizes import score_items
from mapapsp_core.study.workspace import Workspace


def memories_asked_for(profile: Profile, encoder: EncoderSpec, only: tuple[str, ...]) -> list[str]:
    """The large memories that `only` names by one of their lists, or else all of them."""
    if encoder.only_for:
        return []
    lists = profile.streamed.intersection(only)
    # A partial encoder has no small memory, so that one's name asks for the large one.
    named = only if encoder.name in profile.partial_encoders else ()
    return [
        memory
        for memory, parts in profile.large_memories.items()
        if not only or memory in named or lists.intersection(parts)
    ]


def fill_large(
    work: Workspace,
    memory: str,
    data: Path,
    survey: Survey,
    sources: list[ReadDataset],
    job: FeatureJob,
) -> None:
    """Stream one large memory or, for a partial encoder, embed what the first one retrieved."""
    profile, evaluated = work.profile, survey.fingerprints(EVALUATION_ROLES)
    served = {spec.name for spec in profile.served_by(memory)}
    with open_catalogue(profile, memory, data, evaluated, job.store.root / "cache") as captions:
        if not work.is_partial:
            Stream(profile, memory, captions, job, partial(score_items, work, memory)).run()
        elif any(source.spec.name in served for source in sources):
            job.run([plan_retrieved(sources, memory, captions)])
            search_retrieved(profile, job.store, memory)
