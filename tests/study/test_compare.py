"""`compare` and `benchmark`, on the snapshot and on a miniature store."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

from mapapsp_core import aurc, benchmark, build_memory, compare, scores
from mapapsp_core.data.overlap import OverlapError
from mapapsp_core.report.areas import results
from mapapsp_core.store.folder import Entry, NotComputedError
from mapapsp_core.study.paper import printed, record
from mapapsp_core.study.results import select
from mapapsp_core.study.settings import Settings
from mapapsp_core.study.views import Results
from tests.miniature import HashEncoder, fill_store, write
from tests.support import ROOT

SMALL = "out_of_domain"
FOUR = {
    "papsp": scores.Papsp(),
    "contrastive": scores.Contrastive(),
    "proxy": scores.Proxy(SMALL),
    "ma_papsp": scores.MaPapsp(SMALL),
}


def areas(result):
    rows = result.frame.query("metric == 'aurc' and status != 'not_run'")
    return rows.set_index(["dataset", "loss", "method"]).sort_index()


@pytest.fixture(scope="module")
def usual():
    return compare(FOUR, datasets=["pets", "flickr8k"], table="table_2", resamples=100)


@pytest.fixture
def small(mini, mini_store):
    return {"profile": str(mini), "resamples": 100}


# From a separate float32 implementation on the same images.
@pytest.mark.parametrize(
    ("cell", "column", "reference"),
    [
        (("pets", "zero_one", "papsp"), "error_rate", 0.115),
        (("pets", "zero_one", "Oracle"), "value", 0.007),
        (("pets", "zero_one", "papsp"), "value", 0.050),
        (("pets", "zero_one", "contrastive"), "value", 0.021),
        (("pets", "zero_one", "proxy"), "value", 0.125),
        (("pets", "zero_one", "ma_papsp"), "value", 0.104),
        (("flickr8k", "cider", "papsp"), "error_rate", 0.411),
        (("flickr8k", "cider", "Oracle"), "value", 0.099),
        (("flickr8k", "cider", "papsp"), "value", 0.285),
        (("flickr8k", "meteor", "papsp"), "value", 0.280),
        (("flickr8k", "cider", "proxy"), "value", 0.423),
    ],
)
def test_reference_values(usual, cell, column, reference):
    assert areas(usual).loc[cell, column] == pytest.approx(reference, abs=0.005)


def test_reference_error_rates():
    assert benchmark("pets", prompt="clip").losses().mean() == pytest.approx(0.074, abs=0.005)
    assert benchmark("coco").losses().mean() == pytest.approx(0.163, abs=0.0005)


def test_the_manuals_example_runs_as_pasted(tmp_path, monkeypatch):
    page = (ROOT / "book/extending.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], names := {})
    result, pets = names["result"], names["pets"]
    assert list(result.frame["method"].unique()) == ["PAPSP", "MA-PAPSP", "Mine"]
    assert len(result.items) == 1000 + 1110
    own = result.items.query("dataset == 'pets'")
    assert own["Mine"].to_numpy() == pytest.approx(names["mine"](pets.items))
    assert (
        aurc(own["Mine"], own["loss"]) == areas(result).loc[("pets", "zero_one", "Mine"), "value"]
    )
    assert result.items["loss_meteor"].notna().sum() == 1000
    (line,) = (line for line in result.to_latex().splitlines() if line.startswith("Pets"))
    best = areas(result).loc["pets", "value"].min()
    assert all(part in line for part in ("& 1,110 &", rf"\textbf{{{best:.3f}}}", "bigtriangledown"))
    assert result.to_latex().isascii()
    assert b"/FontFile2" in (tmp_path / "gains.pdf").read_bytes()  # TrueType


def test_a_sweep_is_chosen_on_validation_data_and_then_tested():
    def best_only_on(part):
        right = benchmark("pets", part=part)
        return lambda items: (
            -right.losses() if len(items) == len(right.rows) else np.zeros(len(items))
        )

    sweep = {part: best_only_on(part) for part in ("test", "validation")}
    result = compare({"PAPSP": scores.Papsp(), "Best": sweep}, datasets="pets", resamples=100)
    best = areas(result).loc[("pets", "zero_one", "Best")]
    assert (best["chosen"], best["value"]) == ("validation", pytest.approx(best["error_rate"]))
    assert all("chosen: validation" in text for text in (repr(result), result.to_latex()))


def test_the_best_rival_is_chosen_on_validation_data():
    def perfect_on(part):
        own = benchmark("pets", part=part).losses()
        return lambda items: -own if len(items) == len(own) else np.zeros(len(items))

    tried = {"Lucky": perfect_on("test"), "Proven": perfect_on("validation"), "Mine": FOUR["papsp"]}
    result = compare(tried, against="best", datasets="pets", resamples=100)
    pairs = result.by_task.set_index("method")["against"].to_dict()
    assert pairs == {"Lucky": "Proven", "Proven": "Mine", "Mine": "Proven"}
    assert "over Mine" in repr(result)


@pytest.mark.parametrize("datasets", ["sugarcrepe", ["pets", "sugarcrepe"], "matching"])
def test_a_data_set_with_no_validation_part_takes_its_tasks_choice(datasets):
    sweep = {"softmax": scores.Contrastive(), "reversed": lambda i: -scores.Contrastive()(i)}
    result = compare({"PAPSP": scores.Papsp(), "Best": sweep}, datasets=datasets, resamples=100)
    assert areas(result).loc[("sugarcrepe", "zero_one", "Best"), "chosen"] == "softmax"


def test_a_sweep_is_chosen_on_the_predictor_that_is_tested():
    sizes = []

    def counting(items):
        sizes.append(len(items))
        return np.zeros(len(items))

    compare({"Swept": {1: counting}}, datasets="coco_truth", predictor="nebula", resamples=100)
    parts = (benchmark("coco_truth", predictor="nebula", part=p) for p in ("validation", "test"))
    assert sizes == [len(part.rows) for part in parts]


def test_a_control_sees_the_labels_and_is_marked_and_a_score_sees_none():
    seen = []

    def mine(items):
        seen.extend(name for name in dir(items) if not name.startswith("_"))
        return np.zeros(len(items))

    cheat = {"Cheat": lambda whole: (-whole.losses(), {"note": ("it reads the answers",)})}
    result = compare({"Mine": mine}, controls=cheat, datasets="pets", resamples=100)
    found = areas(result).loc[("pets", "zero_one")]
    assert found.loc["Cheat", "value"] < 0.01 < found.loc["Mine", "value"]
    assert found.loc["Cheat", ["control", "status"]].tolist() == [True, "stand_in"]
    assert "Cheat (control)" in repr(result)
    assert "Mine (control)" not in repr(result)
    assert "images" in seen
    assert not {"from_benchmark", "source", "rows", "losses"} & set(seen)
    with pytest.raises(ValueError, match="both a score and a control"):
        compare({"Cheat": mine}, controls=cheat)


def test_a_tasks_gain_is_that_of_the_geometric_mean_of_its_areas():
    result = compare(FOUR, datasets=["pets", "flowers"], resamples=100)
    means = np.exp(np.log(areas(result)["value"]).groupby("method").mean())
    found = result.by_task.set_index("method")["gain"]
    assert found.to_dict() == pytest.approx(
        (100 - 100 * means / means["papsp"])[found.index].to_dict()
    )


def test_words_come_from_our_own_models_or_from_the_data(real_data):
    assert len(benchmark("coco", predictor="smolvlm").items.sentences) == 500
    crepe = benchmark("sugarcrepe", data=real_data)
    swaps = json.loads((real_data / "sugar-crepe/swap_att.json").read_bytes()).values()
    false = {" ".join(item["negative_caption"].split()) for item in swaps}
    is_false = np.array([sentence in false for sentence in crepe.items.sentences])
    assert is_false.any()
    assert crepe.losses()[is_false].mean() > 0.95


def test_gains_follow_from_the_areas_and_adjusting_widens_them(usual):
    area, keys = areas(usual)["value"], ["dataset", "loss", "method"]
    gains, wide = (select(usual.frame, metric=m).set_index(keys) for m in ("gain", "gain_adjusted"))
    for key, gain in gains["value"].items():
        assert gain == pytest.approx(100 * (1 - area[key] / area[(*key[:2], "papsp")]))
    assert (wide["ci_low"] < gains["ci_low"]).all()


def test_a_rival_may_be_a_name_a_class_or_other_settings(small):
    ways = {"a": scores.MaPapsp(k=1), "b": scores.MaPapsp(k=3), "c": scores.Proxy(k=3)}
    result = compare(ways, datasets="pets", **small)

    def pairs(view):
        return select(view.frame, metric="gain")[["method", "against"]].to_numpy().tolist()

    assert pairs(result) == [["b", "a"], ["c", "a"]]
    assert pairs(result.against({"a": "c"})) == [["a", "c"]]
    assert pairs(result.against(scores.Proxy)) == [["b", "c"]]
    assert pairs(result.against(k=1)) == [["b", "a"]]
    assert pairs(result.against("c", only=lambda row: row["K"] == 1)) == [["a", "c"]]


def test_every_printed_value_appears_once_and_never_as_ours(usual, tmp_path):
    table = record("table_2", Settings(results=tmp_path), usual.frame)
    assert sorted(table["paper_value"].dropna()) == sorted(printed("table_2")["paper_value"])
    assert (table["value"].isna() == (table["status"] == "not_run")).all()
    assert ((table["note"] == "") == (table["status"] == "measured")).all()
    assert areas(usual).loc[("pets", "zero_one", "ma_papsp"), "paper_value"] == 0.171


def test_a_table_beside_the_papers_has_its_rows_and_columns(usual, tmp_path):
    table = Results(record("table_2", Settings(results=tmp_path), usual.frame)).beside_paper()
    shown = [cell.aside for rows in table.sections.values() for row in rows for cell in row[1:]]
    assert len([*filter(None, shown)]) == len(printed("table_2"))
    _, method, gain = (row[table.header.index("Pets")] for row in table.sections["SigLIP B/16"])
    ours = areas(usual).loc[("pets", "zero_one", "ma_papsp"), "value"]
    assert (method.text, method.aside, gain.text[-1]) == (f"{ours:.3f}", "0.171", "▼")
    assert [row[0].text for row in table.sections["Not in the paper"]] == ["contrastive", "proxy"]
    assert "Flickr8k for Flickr30k" in table.caption


def test_a_verdict_has_the_numbers_and_the_mark_of_its_pooled_row(usual):
    claim, *_ = usual.verdicts().sections.values()
    table = results(usual.frame)
    pool = table.sections["Captioning"][-1][[*FOUR].index("ma_papsp") + 1]
    assert (claim[0][1].text, claim[0][1].detail) == ("The opposite", pool.detail)
    assert pool.text == "▼"


def test_the_papers_value_stands_by_the_cell_with_its_setting():
    swept = scores.labelled(scores.MaPapsp(SMALL, k) for k in (1, 2, 5))
    cells = areas(compare(swept, datasets="pets", table="table_c1", resamples=100)).dropna(
        subset="K"
    )
    assert cells["paper_value"].fillna(0).tolist() == [0.132, 0, 0.114]
    assert cells["note"].str.contains("larger encoder").all()


@pytest.mark.parametrize(
    ("change", "moved"),
    [
        ({"K": 3}, {"proxy", "ma_papsp"}),
        ({"variant": "t2tr"}, {"proxy", "ma_papsp"}),
        ({"temperature": 0.1}, {"contrastive", "ma_papsp"}),
        ({"beta": 0.3}, set(FOUR)),
        ({"seed": 1}, set()),
    ],
)
def test_each_parameter_moves_what_it_should_and_nothing_else(usual, change, moved):
    after = areas(compare(FOUR, datasets="flickr8k", resamples=100, **change))
    before = areas(usual).loc[after.index]
    assert set(after[after["value"] != before["value"]].index.get_level_values("method")) == moved
    assert (after["ci_low"] != before["ci_low"]).any()


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (lambda items: np.zeros(3), "24 items of Pets, and gave the shape"),
        (lambda items: items.images, r"the shape \(24, 16\)"),
        (lambda items: np.full(len(items), np.nan), "24 that are NaN"),
        (lambda items: None, "not numbers"),
        (lambda items: items.images.__imul__(2), "read-only"),
        (scores.Papsp, "is a class"),
    ],
)
def test_a_bad_score_is_named(small, score, message):
    with pytest.raises(ValueError, match=message) as caught:
        compare({"PAPSP": scores.Papsp(), "Mine": score}, **small)
    assert "'Mine'" in f"{caught.value} {getattr(caught.value, '__notes__', '')}"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"against": "nobody"}, "'nobody' is not a known score"),
        ({"datasets": "cats"}, "'cats' is not a known data set"),
        ({"predictor": "oracle"}, "'oracle' is not a known predictor"),
        ({"memory": "related"}, "each score names its own memory"),
        ({"metric": "ece"}, "not a known metric"),
        ({"temprature": 1}, "did you mean temperature"),
        ({"K": 30}, "'m' on Pets, with the memory in_domain: K = 30 is above"),
    ],
)
def test_a_bad_argument_is_named(small, arguments, message):
    with pytest.raises(ValueError, match=message):
        compare({"m": scores.MaPapsp("in_domain")}, **small, **arguments)


def test_what_a_score_sees_does_not_give_away_the_answer():
    crepe = benchmark("sugarcrepe")
    items, true = crepe.items, crepe.work.table(Entry("sugarcrepe", "pairs")).vectors["true"]
    assert (items.sentences, items.columns) == (None, None)
    assert not [id_ for id_ in benchmark("pets").items.ids if "pug" in id_]
    is_first = (items.candidates[:, 0] == true).all(axis=1)
    assert 0.45 < is_first.mean() < 0.55
    assert abs(np.corrcoef(items.chosen, crepe.losses())[0, 1]) < 0.06
    is_right = crepe.losses() == 0
    assert ((items.texts == true).all(axis=1) >= is_right).all()


def test_items_are_resampled_by_image_or_video():
    crepe, ucf = (benchmark(name).rows for name in ("sugarcrepe", "ucf101"))
    assert (crepe["group"] == crepe["image_id"]).all()
    assert crepe["group"].nunique() < len(crepe)
    assert ucf["group"].nunique() < ucf["image_id"].nunique()


def test_a_setting_that_a_memory_does_not_allow_is_shown_as_not_run(small):
    ways = {"images": scores.Proxy(variant="i2ir"), "deep": scores.Proxy(k=99), "p": scores.Papsp()}
    result = compare(ways, datasets="pets", **small)
    notes = select(result.frame, status="not_run")["note"].tolist()
    assert ("needs images" in notes[0], "fewer entries" in notes[1]) == (True, True)
    assert result._repr_html_().count("not run") == 2


def test_a_part_filled_store_gives_what_it_can(mini):
    fill_store(mini, HashEncoder(), only=["pets"])
    result = compare(FOUR, profile=str(mini), resamples=100)
    assert list(areas(result).index.get_level_values("method")) == ["contrastive", "papsp"]
    assert select(result.frame, dataset="crepe")["note"].str.contains("--only crepe").all()
    with pytest.raises(NotComputedError, match="--only crepe"):
        compare(FOUR, datasets="crepe", profile=str(mini))


def test_two_sentences_that_the_encoder_cannot_tell_apart_are_an_error(small):
    assert benchmark("crepe", **small).losses()[0] == 1


def test_a_memory_that_holds_a_test_image_is_refused(small):
    pets = benchmark("pets", **small)
    assert pets.memory("mixed").size == 41 + 24
    pets.memory("out_of_domain").entries.loc[0, "image_id"] = "pets/pug_0"
    with pytest.raises(OverlapError, match="pets/pug_0"):
        replace(pets).memory("out_of_domain")  # a benchmark checks each memory once


def test_each_encoder_has_its_own_rows(mini, small):
    other = write(
        mini.parent / "other.yaml", {"title": "Other", "library": "transformers", "model": "o"}
    )
    fill_store(mini, HashEncoder(), spec=str(other))
    result = compare(FOUR, datasets="pets", encoder=["hash", str(other)], **small)
    assert list(result.frame["case"].unique()) == ["Pets, Hash", "Pets, other"]
    assert result._repr_html_().count('scope="row"') == len(result.plot().axes[0].get_yticks()) == 2


def test_a_memory_on_disk_can_stand_behind_any_table(hashed, mini, small, tmp_path):
    texts = [f"caption {n}" for n in range(40)] + [" ".join(["word"] * 13)]
    build_memory(texts, tmp_path / "mine", encoder=str(mini.parent / "hash.yaml"))
    both = scores.labelled(scores.MaPapsp(name) for name in ("cc3m", tmp_path / "mine"))
    result = compare(both, **small)
    assert list(result.frame["memory"].unique()) == ["cc3m", "mine"]
    ours, theirs = (result.items[name].to_numpy() for name in both)
    assert theirs == pytest.approx(ours, abs=0.05)


def test_held_out_classes_are_errors_and_leave_the_memory():
    whole = benchmark("pets")
    pets = whole.without_classes(0.2)
    unknown = pets.rows["label"].isin(pets.unknown_classes).to_numpy()
    assert (len(pets.unknown_classes), len(pets.items.candidates)) == (7, 30)
    assert pets.losses()[unknown].all()
    assert (pets.losses() <= whole.losses())[~unknown].all()
    right, truth = pets.losses() == 0, whole.items.candidates[pets.rows["label"]]
    assert np.array_equal(pets.items.texts[right], truth[right])
    labels = set(pets.memory("in_domain").entries["label"])
    assert labels == set(range(37)) - set(pets.unknown_classes)
    with pytest.raises(ValueError, match="holds out 0 of Pets's 37 classes"):
        whole.without_classes(0.01)


def test_cider_on_an_x_ray_template_is_the_0_1_loss():
    x_rays = benchmark("nih_cxr14")
    assert (x_rays.losses("cider") == x_rays.losses()).all()


def test_the_rated_pairs_are_clipscores_5664_with_their_own_negatives():
    rated = benchmark("flickr8k", predictor="rated")
    assert len(rated.rows) == 5664
    first, *_, last = np.flatnonzero(rated.rows["id"] == rated.rows["id"].mode()[0])
    assert (rated.items.candidates[first] == rated.items.candidates[last]).all()
    assert rated.rows.groupby("rating")["expert"].max()[[1, 4]].tolist() == [1, 0]
