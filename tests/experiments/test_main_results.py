import numpy as np
import pandas as pd
import pytest

from mapapsp_core.data.overlap import OverlapError
from mapapsp_core.experiments.benchmarks import load_benchmark
from mapapsp_core.experiments.main_results import score_all, table_2
from mapapsp_core.experiments.memories import load_memory
from mapapsp_core.experiments.paper import printed
from mapapsp_core.experiments.results import Cell, load_results, save_results, to_frame
from mapapsp_core.experiments.settings import Settings
from mapapsp_core.experiments.workspace import Workspace
from mapapsp_core.features.store import Entry, classes_entry
from mapapsp_core.method.scores import cosines
from tests.miniature import HashEncoder, fill_store
from tests.support import changed

KEYS = ["dataset", "loss", "method", "memory"]


def run(work, datasets=None, **changes):
    work = changed(work, datasets, **changes)
    return table_2(work, score_all(work))


def aurcs(table):
    return table.query("metric == 'aurc' and status != 'not_run'").set_index(KEYS).sort_index()


def mini_workspace(mini):
    return Workspace(Settings(profile=str(mini), resamples=100, device="cpu"))


@pytest.fixture(scope="module")
def default(snapshot):
    return table_2(snapshot, score_all(snapshot))


# From a separate float32 implementation on the same images.
@pytest.mark.parametrize(
    ("cell", "column", "reference"),
    [
        (("pets", "zero_one", "papsp", "none"), "error_rate", 0.115),
        (("pets", "zero_one", "oracle", "none"), "value", 0.007),
        (("pets", "zero_one", "papsp", "none"), "value", 0.050),
        (("pets", "zero_one", "contrastive", "none"), "value", 0.021),
        (("pets", "zero_one", "proxy", "out_of_domain"), "value", 0.125),
        (("pets", "zero_one", "ma_papsp", "out_of_domain"), "value", 0.104),
        (("flickr8k", "cider", "papsp", "none"), "error_rate", 0.411),
        (("flickr8k", "cider", "oracle", "none"), "value", 0.099),
        (("flickr8k", "cider", "papsp", "none"), "value", 0.285),
        (("flickr8k", "meteor", "papsp", "none"), "value", 0.280),
        (("flickr8k", "cider", "proxy", "out_of_domain"), "value", 0.423),
    ],
)
def test_reference_values(default, cell, column, reference):
    assert aurcs(default).loc[cell, column] == pytest.approx(reference, abs=0.005)


def test_reference_error_with_clips_pets_prompt(snapshot):
    benchmark = load_benchmark(snapshot, "pets")
    prompts = snapshot.table(classes_entry("pets", "clip", benchmark.spec.prompts["clip"]))
    chosen = cosines(benchmark.predictions.images, prompts.vectors["vector"]).argmax(axis=1)
    assert (chosen != benchmark.items["label"]).mean() == pytest.approx(0.074, abs=0.005)


def test_every_printed_value_appears_once_and_never_as_ours(default):
    assert sorted(default["paper_value"].dropna()) == sorted(printed("table_2")["paper_value"])
    assert (default["value"].isna() == (default["status"] == "not_run")).all()
    assert ((default["note"] == "") == (default["status"] == "measured")).all()
    pets = aurcs(default).loc["pets", "zero_one", "ma_papsp"]
    assert pets.loc["out_of_domain", ["paper_value", "status"]].tolist() == [0.171, "stand_in"]
    assert np.isnan(pets.loc["in_domain", "paper_value"])


def test_gains_follow_from_the_areas_and_adjusting_widens_them(default):
    areas = aurcs(default)["value"]
    gains, adjusted = (
        default.query("metric == @metric and status != 'not_run'").set_index(KEYS)
        for metric in ("gain", "gain_adjusted")
    )
    for key, gain in gains["value"].items():
        assert gain == pytest.approx(100 * (1 - areas[key] / areas[(*key[:2], "papsp", "none")]))
    assert (adjusted["ci_low"] < gains["ci_low"]).all()


@pytest.mark.parametrize(
    ("change", "moved"),
    [
        ({"K": 3}, {"proxy", "ma_papsp"}),
        ({"variant": "t2tr"}, {"proxy", "ma_papsp"}),
        ({"temperature": 0.1}, {"contrastive", "ma_papsp"}),
        ({"beta": 0.3}, {"papsp", "contrastive", "proxy", "ma_papsp", "oracle"}),
        ({"seed": 1}, set()),
    ],
)
def test_each_parameter_moves_what_it_should_and_nothing_else(snapshot, default, change, moved):
    after = aurcs(run(snapshot, ["coco"], memory=("out_of_domain",), **change))
    before = aurcs(default).loc[after.index]
    differs = after["value"] != before["value"]
    assert set(differs[differs].index.get_level_values("method")) == moved
    assert (after["ci_low"] != before["ci_low"]).any()


def test_items_are_resampled_by_image_or_video(snapshot):
    crepe, ucf = (load_benchmark(snapshot, name).items for name in ("sugarcrepe", "ucf101"))
    assert (crepe["group"] == crepe["image_id"]).all()
    assert crepe["group"].nunique() < len(crepe)
    assert ucf["group"].nunique() < ucf["image_id"].nunique()


def test_a_variant_that_averages_images_is_not_run_on_captions_alone(mini, mini_store):
    table = run(mini_workspace(mini), variant="i2ir")
    cells = table.query("dataset == 'pets' and method == 'proxy' and metric == 'aurc'")
    assert cells["status"].tolist() == ["not_run", "stand_in"]
    assert "needs images" in cells["note"].iloc[0]


def test_a_part_filled_store_gives_what_it_can(mini):
    fill_store(mini, HashEncoder(), only=["pets"])
    table = run(mini_workspace(mini))
    assert set(aurcs(table).droplevel(["loss", "method"]).index) == {
        ("pets", "none"),
        ("pets", "in_domain"),
    }
    assert table.query("dataset == 'crepe'")["note"].str.contains("--only crepe").all()


def test_two_sentences_that_the_encoder_cannot_tell_apart_are_an_error(mini, mini_store):
    assert load_benchmark(mini_workspace(mini), "crepe").items.loc[0, "zero_one"] == 1


def test_bad_memories_name_their_cause(mini, mini_store):
    work = mini_workspace(mini)
    with pytest.raises(ValueError, match="Pets with the memory in_domain: K = 30 is above"):
        run(work, K=30)
    with pytest.raises(ValueError, match="'generic' is not a known memory; choose from: out_of"):
        run(work, memory=("generic",))
    benchmark = load_benchmark(work, "pets")
    assert len(load_memory(work, benchmark, "mixed").memory) == 41 + 24
    work.table(Entry("cc3m", "captions")).rows.loc[0, "image_id"] = "pets/pug_0"
    with pytest.raises(OverlapError, match="pets/pug_0"):
        load_memory(work, benchmark, "out_of_domain")


def test_results_round_trip_and_text_stays_text_in_a_spreadsheet(tmp_path):
    cell = Cell(table="t", dataset="=1+1", loss="NA", method="'-x", sp_vlm="007", value=-0.5, n=3)
    settings = Settings(K=4, results=tmp_path)
    save_results(table := to_frame([cell]), "t", settings)
    assert "t,'=1+1,NA,''-x,007,,none,,aurc,-0.5," in (tmp_path / "t.csv").read_text()
    loaded, used = load_results(tmp_path, "t")
    pd.testing.assert_frame_equal(loaded, table)
    assert used.K == 4
