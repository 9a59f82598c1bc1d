"""A costly encoder runs on part of the sample, with the captions that the first one retrieved."""

from dataclasses import replace

from mapapsp_core.data.records import shuffled
from mapapsp_core.extract.catalogue import Catalogue
from mapapsp_core.extract.plans import Plan, ReadDataset, plan_texts
from mapapsp_core.extract.stream import as_rows, query_images
from mapapsp_core.method.search import nearest
from mapapsp_core.store.folder import NEIGHBOURHOOD, Entry, Store, large_entry
from mapapsp_core.store.manifests import PartialSpec, Profile
from mapapsp_core.store.tables import Table, write_table


def cut(sources: list[ReadDataset], part: PartialSpec) -> list[ReadDataset]:
    """So many test images of each data set, their matching items, and a few labelled images."""
    main = [source for source in sources if source.spec.purpose == "main"]
    tested = {
        picture.id
        for source in main
        if source.spec.task != "matching"
        for picture in shuffled(source.pictures("test"))[: part.images]
    }
    found = (_cut(source, tested, part.shots) for source in main)
    return [source for source in found if source.digests]


def plan_retrieved(sources: list[ReadDataset], memory: str, catalogue: Catalogue) -> Plan:
    """The large memory's captions that the profile's first encoder found for these images."""
    profile = sources[0].profile
    first = Store(sources[0].store.root, profile.encoder())
    first.read(large_entry(profile, memory, "retrieved"))  # only a finished search has one
    found = first.read(large_entry(profile, memory, "neighbours")).rows
    ids = {p.id for s in sources for p in s.data.pictures if p.path in s.digests}
    rows = catalogue.at(sorted(set(found.loc[found["image_id"].isin(ids), "position"])))
    entries = rows[["position", "image_id"]].astype(str).rename(columns={"position": "id"})
    return plan_texts(Entry(memory, "captions"), entries, rows["text"].tolist())


def search_retrieved(profile: Profile, store: Store, memory: str) -> None:
    """Save each image's neighbours among those captions, which a snapshot keeps only coarsely."""
    captions = store.read(Entry(memory, "captions"))
    entry = large_entry(profile, memory, "neighbours")
    ids, images = query_images(profile, store, memory)
    if not ids:
        return
    texts = captions.vectors["vector"]
    found = nearest(images, texts, min(NEIGHBOURHOOD, len(texts)), "numpy")
    about = {"name": entry.name, "settings": entry.settings, "entries": len(texts)}
    write_table(store.path(entry), Table(as_rows(ids, found), {}, captions.provenance | about))


def _cut(source: ReadDataset, tested: set[str], shots: int) -> ReadDataset:
    """Every test picture stays listed with its references, so that CIDEr's weights do not move."""
    data, spec, memory = source.data, source.spec, shuffled(source.pictures("memory"))
    kept = [picture for picture in shuffled(source.pictures("test")) if picture.id in tested]
    for label in range(len(data.class_names)):
        kept += [picture for picture in memory if picture.label == label][:shots]
    in_memory = set(data.memory_captions())
    data = replace(
        data,
        captions=[caption for caption in data.captions if caption not in in_memory],
        pairs=[pair for pair in data.pairs if pair.image_id in tested],
        predictions={
            n: {i: own[i] for i in own.keys() & tested} for n, own in data.predictions.items()
        },
        rated=[],
    )
    listed = [*spec.predictors.items()] if spec.task == "captioning" else []
    captioners = listed[:1] + [(name, own) for name, own in listed[1:] if own.paper_name]
    predictors = {name: own.model_copy(update={"controls": {}}) for name, own in captioners}
    spec = spec.model_copy(
        update={"predictors": predictors, "prompts": dict([*spec.prompts.items()][:1])}
    )
    return replace(
        source, spec=spec, data=data, digests={p.path: source.digests[p.path] for p in kept}
    )
