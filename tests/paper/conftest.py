import shutil

import pytest
import yaml

from mapapsp_core.store.manifests import load_profile
from tests.paper import publishers
from tests.support import ROOT, need


def edit(path, change):
    fields = yaml.safe_load(path.read_text(encoding="utf-8"))
    change(fields)
    path.write_text(yaml.safe_dump(fields, sort_keys=False), encoding="utf-8")


@pytest.fixture(scope="session")
def paper(tmp_path_factory):
    """The path of a copy of the paper profile, with miniature data beside it in `data/`."""
    need("pydicom")
    root = tmp_path_factory.mktemp("paper")
    for kind in ("profiles", "datasets", "encoders", "models"):
        shutil.copytree(ROOT / "data_manifests" / kind, root / "manifests" / kind)
    profile = root / "manifests/profiles/paper.yaml"
    edit(
        profile, lambda p: p["baselines"]["recoverr"].update(options={"rounds": 2, "questions": 2})
    )
    for name in ("chexpert", "mimic_cxr"):
        edit(root / f"manifests/datasets/{name}.yaml", lambda d: d["options"].update(per_class=1))
    publishers.write_all(root / "data", load_profile(profile))
    return profile


@pytest.fixture(scope="session")
def tiny(paper):
    """That profile, with every model replaced by a tiny one of its architecture."""
    tiny_models, root = need("tests.paper.tiny_models"), paper.parents[2]
    names = {*tiny_models.TRANSFORMERS, *load_profile(paper).encoders}
    for manifest in (path for path in root.glob("manifests/*/*.yaml") if path.stem in names):
        model = tiny_models.save(manifest.stem, root / "models" / manifest.stem)
        fields = {"model": model, "revision": None, "pretrained": None}
        edit(manifest, lambda m, new=fields: m.update((k, new[k]) for k in new.keys() & m.keys()))
    edit(root / "manifests/models/smolvlm_256m.yaml", lambda model: model.pop("processor"))
    return load_profile(paper)
