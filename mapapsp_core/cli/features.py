"""`mapapsp features`: run the models over the data."""

from functools import partial
from pathlib import Path

import click

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--profile", default="sample", show_default=True, help="A name or a YAML file.")
@click.option("--data", type=FOLDER, required=True, help="The folder that holds the data sets.")
@click.option(
    "--store",
    type=click.Path(file_okay=False, path_type=Path),
    default="store",
    show_default=True,
    help="The folder to fill.",
)
@click.option("--encoder", help="A name or a YAML file.  [default: the profile's encoders]")
@click.option("--only", multiple=True, metavar="DATASET", help="Just this data set. Repeatable.")
@click.option("--device", default="auto", show_default=True, help="auto, cuda, cuda:N, mps or cpu.")
@click.option(
    "--batch-size",
    type=click.IntRange(min=1),
    help="Inputs saved at a time.  [default: 32 on a CPU, else 1024]",
)
@click.option(
    "--int8-text",
    is_flag=True,
    help="Embed memory captions and negatives in int8: faster on an x86 CPU, slightly less exact.",
)
def features(
    profile: str,
    data: Path,
    store: Path,
    encoder: str | None,
    only: tuple[str, ...],
    device: str,
    batch_size: int | None,
    int8_text: bool,
) -> None:
    """Embed a profile's data into a feature store. Run it again to resume."""
    from mapapsp_core.data.manifests import load_profile
    from mapapsp_core.devices import resolve_device
    from mapapsp_core.features.job import FeatureJob
    from mapapsp_core.features.plans import plan_tables
    from mapapsp_core.features.store import Store
    from mapapsp_core.features.survey import survey_data
    from mapapsp_core.models.encoders import load_encoder

    chosen = load_profile(profile)
    encoders = [chosen.encoder(encoder)] if encoder else chosen.encoders.values()
    datasets = [chosen.dataset(name) for name in only or chosen.datasets]
    batch_size = batch_size or (32 if resolve_device(device) == "cpu" else 1024)

    survey = survey_data(chosen, data)
    for reason in survey.unreadable.values():
        click.echo(f"unreadable image, left out: {reason}", err=True)
    plans = [p for d in datasets for p in plan_tables(d, survey.datasets[d.name], survey.digests)]
    plans.sort(key=lambda plan: plan.entry.kind == "captions")  # the long memories go last
    for spec in encoders:
        load = partial(load_encoder, spec, device)
        job = FeatureJob(Store(store, spec), load, int8_text, batch_size)
        job.run(plans)
        click.echo(
            f"{spec.name}: {len(plans)} tables are ready in {store}; "
            f"{job.embedded} inputs embedded; {len(survey.unreadable)} unreadable images"
        )
