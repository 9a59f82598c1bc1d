"""`mapapsp latency`: time each method on this machine."""

from pathlib import Path

import click

from mapapsp_core.cli import options


@click.command()
@options.profile
@options.store
@options.encoder
@options.device
@click.option("--items", type=click.IntRange(min=2), default=8, show_default=True)
def latency(profile: str, store: Path, encoder: str | None, device: str, items: int) -> None:
    """Time every stage on the gallery's photographs, for Table B.5. Needs a filled store."""
    import numpy as np

    from mapapsp_core.data.loading import load_dataset
    from mapapsp_core.extract.baselines import Answer
    from mapapsp_core.extract.models.encoders import load_encoder
    from mapapsp_core.extract.models.zoo import Zoo
    from mapapsp_core.extract.plans import ReadDataset
    from mapapsp_core.extract.timing import time_stages
    from mapapsp_core.method.memory import Memory
    from mapapsp_core.store.folder import Entry
    from mapapsp_core.store.timings import save_timings
    from mapapsp_core.study.settings import Settings
    from mapapsp_core.study.workspace import Workspace

    work = Workspace(Settings(profile=profile, store=store, encoder=encoder, device=device))
    if not (specs := work.of_purpose("gallery")):
        raise ValueError("the profile has no data set with `purpose: gallery` to time")
    data = load_dataset(work.profile, specs[0].name, Path())
    source = ReadDataset(work.profile, specs[0], data, {}, work.store)
    captions = source.captions_of(next(iter(specs[0].predictors)))
    claims = [Answer(picture.path, captions[picture.id]) for picture in data.pictures]
    tables = (work.table(Entry(name, "captions")) for name in work.profile.generic_memories)
    vectors = np.concatenate([table.vectors["vector"] for table in tables])
    memory = Memory(vectors, encoder=work.encoder.name, backend=work.backend)
    model = load_encoder(work.encoder, device)
    timings = time_stages(work.profile, claims[: items + 1], model, memory, Zoo(device))
    click.echo(f"Timed on {timings.hardware}: {save_timings(work.store, timings)}")
