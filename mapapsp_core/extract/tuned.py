"""Fine-tune an encoder on one data set's memory part, and fill the store with its vectors."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from mapapsp_core.extract.job import FeatureJob, ModelJob
from mapapsp_core.extract.models import finetune
from mapapsp_core.extract.models.encoders import Encoder, load_encoder
from mapapsp_core.extract.models.zoo import Zoo
from mapapsp_core.extract.plans import ReadDataset
from mapapsp_core.extract.stages import fill
from mapapsp_core.extract.survey import Survey
from mapapsp_core.files import digest
from mapapsp_core.store.folder import Store
from mapapsp_core.store.manifests import EncoderSpec


def fill_tuned(
    survey: Survey, domain: str, base: EncoderSpec, root: Path, device: str, recipe: finetune.Recipe
) -> int:
    """Embed every data set whose in-domain memory is `domain`. Returns the number of tables."""
    store = Store(root, base.tuned_on(domain))
    pairs = training_pairs(survey.source(domain, store))
    examples = [[survey.digests[path], texts] for path, texts in pairs]
    weights = digest([base.identity, recipe.model_dump(), examples])
    checkpoint = root / "cache" / "checkpoints" / f"{weights}.safetensors"

    def load(_int8_text: Any) -> Encoder:
        encoder = load_encoder(base, device, trainable=True)
        if not checkpoint.exists():
            finetune.train(encoder, pairs, recipe)
            finetune.save_weights(encoder, checkpoint)
        return finetune.with_weights(encoder, checkpoint)

    specs = (survey.profile.dataset(name) for name in survey.datasets)
    served = [spec.name for spec in specs if domain in (spec.name, spec.in_domain_memory)]
    zoo = Zoo(device)
    embedding = FeatureJob(store, load, device=device, weights=weights, half=True)
    models = ModelJob(store, zoo, batch_size=zoo.batch_size)
    return fill([survey.source(name, store) for name in served], embedding, models, baselines=False)


def training_pairs(source: ReadDataset) -> list[tuple[Path, list[str]]]:
    """Each readable memory image, with its captions or its class's prompt."""
    captions = defaultdict(list)
    for caption in source.data.captions:
        captions[caption.image_id].append(caption.text)
    prompts = source.class_texts() if source.spec.prompts else []
    return [
        (picture.path, captions[picture.id] or [prompts[picture.label]])
        for picture in source.pictures("memory")
    ]
