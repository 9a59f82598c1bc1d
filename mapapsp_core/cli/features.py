"""`mapapsp features` and `mapapsp finetune`: run the models over the data."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mapapsp_core.cli import options
from mapapsp_core.cli.data import describe
from mapapsp_core.devices import saved_at_a_time

if TYPE_CHECKING:
    from mapapsp_core.extract.survey import Survey
    from mapapsp_core.store.manifests import Profile

_UNREADABLE_SHOWN = 20


@click.command()
@options.profile
@click.option("--data", type=options.NEW_FOLDER, required=True, help="The folder of data sets.")
@options.store
@options.encoder
@options.only
@options.device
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
@click.option("--float32", is_flag=True, help="Never embed in 16 bits: slower, and more exact.")
@click.option("--no-baselines", is_flag=True, help="Leave out the baselines, which are slow.")
@click.option("--dry-run", is_flag=True, help="Only print the downloads, disk and compute needed.")
@options.cluster
def features(
    profile: str,
    data: Path,
    store: Path,
    encoder: str | None,
    only: tuple[str, ...],
    device: str,
    batch_size: int | None,
    int8_text: bool,
    float32: bool,
    no_baselines: bool,
    dry_run: bool,
    ray: str | None,
    workers: int | None,
) -> None:
    """Run a profile's models over its data, into a feature store. Run it again to resume."""
    from mapapsp_core.extract.estimate import estimate
    from mapapsp_core.extract.job import FeatureJob, ModelJob
    from mapapsp_core.extract.large import fill_large, memories_asked_for
    from mapapsp_core.extract.models.zoo import Zoo
    from mapapsp_core.extract.partial import cut
    from mapapsp_core.extract.stages import fill
    from mapapsp_core.store.folder import NotComputedError, Store
    from mapapsp_core.store.manifests import load_profile
    from mapapsp_core.study.settings import Settings
    from mapapsp_core.study.workspace import Workspace

    chosen = load_profile(profile)
    encoders = [chosen.encoder(encoder)] if encoder else list(chosen.encoders.values())
    if dry_run:
        click.echo(
            f"{describe(profile, data, only)}\n\n{estimate(chosen, chosen.chosen(only), encoders)}"
        )
        return
    cluster = options.chosen_cluster(ray, workers, device)
    if cluster:
        _refuse_spread_models(chosen, only, no_baselines)
    zoo = Zoo(device)
    batch_size = batch_size or saved_at_a_time(zoo.device)
    survey = _survey(chosen, data, only)
    names = [spec.name for spec in chosen.chosen(only)]
    for spec in encoders:
        target, part = Store(store.resolve(), spec), chosen.partial_encoders.get(spec.name)
        embedding = FeatureJob(
            target,
            int8_text=int8_text,
            int8_all=int8_text and part is not None,
            device=device,
            half=not float32,
            batch_size=batch_size,
            cluster=cluster,
        )
        models = ModelJob(target, zoo, batch_size=min(batch_size, zoo.batch_size), cluster=cluster)
        every = [
            survey.source(n, target) for n in survey.datasets if spec.serves(chosen.dataset(n))
        ]
        every = cut(every, part) if part else every
        sources = [source for name in names for source in every if source.spec.name == name]
        # Each encoder gives other answers to judge, and the book compares those of the first.
        is_judged = not no_baselines and spec is encoders[0] and not part
        tables = fill(sources, embedding, models, is_judged)
        for memory in memories_asked_for(chosen, spec, only):
            store.mkdir(parents=True, exist_ok=True)
            work = Workspace(Settings(profile=profile, store=store)).with_encoder(spec)
            try:
                fill_large(work, memory, data, survey, every, embedding)
            except (FileNotFoundError, NotComputedError) as error:
                if chosen.streamed.intersection(only):  # it was asked for by name
                    raise
                click.echo(f"the large memory of {memory} is left out: {error}", err=True)
        click.echo(
            f"{spec.name}: {tables} tables are ready in {store}; {embedding.embedder.computed} "
            f"inputs embedded; {len(survey.unreadable)} unreadable images"
        )


@click.command()
@options.profile
@options.data
@options.store
@options.encoder
@options.only
@options.device
@click.option("--epochs", type=click.IntRange(min=1), default=1, show_default=True)
@click.option("--batch-size", type=click.IntRange(min=2), default=64, show_default=True)
@click.option(
    "--learning-rate", type=click.FloatRange(0, min_open=True), default=1e-5, show_default=True
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def finetune(
    profile: str,
    data: Path,
    store: Path,
    encoder: str | None,
    only: tuple[str, ...],
    device: str,
    **recipe: float,
) -> None:
    """Tune the encoder on each in-domain memory and embed the data with it, for Table B.4."""
    from mapapsp_core.extract.models.finetune import Recipe
    from mapapsp_core.extract.tuned import fill_tuned
    from mapapsp_core.store.manifests import load_profile

    chosen = load_profile(profile)
    survey, base = _survey(chosen, data, only), chosen.encoder(encoder)
    specs = [s for s in chosen.chosen(only) if s.purpose == "main" and s.task != "memory"]
    for domain in dict.fromkeys(spec.in_domain_memory or spec.name for spec in specs):
        if domain in survey.datasets:
            tables = fill_tuned(survey, domain, base, store, device, Recipe.model_validate(recipe))
            click.echo(f"{base.tuned_on(domain).name}: {tables} tables are ready in {store}")


def _refuse_spread_models(profile: "Profile", only: tuple[str, ...], no_baselines: bool) -> None:
    from mapapsp_core.extract.estimate import model_uses

    if no_baselines:
        profile = profile.model_copy(update={"judged": {}})
    used = (model for spec in profile.chosen(only) for model, _ in model_uses(profile, spec))
    if spread := next((model for model in used if model.spread), None):
        raise click.UsageError(
            f"{spread.title} is spread over several GPUs, and a Ray worker has only one. If it is "
            "a judge, add --no-baselines, and afterwards run the baselines without --ray."
        )


def _survey(profile: "Profile", data: Path, only: tuple[str, ...]) -> "Survey":
    """Absent data sets are left out, unless they were asked for or nothing else is there."""
    from mapapsp_core.extract.survey import survey_data

    wanted = [spec.name for spec in profile.chosen(only) if spec.purpose != "gallery"]
    survey = survey_data(profile, data)
    absent = [f"{name}: {survey.absent[name]}" for name in wanted if name in survey.absent]
    if absent and (only or len(absent) == len(wanted)):
        raise FileNotFoundError(f"{absent[0]}. See `mapapsp data status`.")
    notes = [f"absent data set, left out: {reason}" for reason in absent]
    unreadable = list(survey.unreadable.values())
    notes += [f"unreadable image, left out: {reason}" for reason in unreadable[:_UNREADABLE_SHOWN]]
    if (more := len(unreadable) - _UNREADABLE_SHOWN) > 0:
        notes.append(f"and {more} more unreadable images")
    if survey.dropped:
        notes.append(f"{len(survey.dropped)} evaluated images were taken out of the memories")
    for note in notes:
        click.echo(note, err=True)
    return survey
