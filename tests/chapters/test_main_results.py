from mapapsp_core import compare, scores
from mapapsp_core.chapters import main_results
from mapapsp_core.report.findings import GENERIC
from mapapsp_core.study.results import load_results, select
from mapapsp_core.study.views import Results
from tests.support import RESULTS


def test_resampling_classes_keeps_the_area_and_widens_its_interval():
    by_image, by_class = (
        compare(
            {"PAPSP": scores.Papsp()}, datasets="pets", change=change, resamples=200
        ).frame.iloc[0]
        for change in (None, main_results.grouped_by_class)
    )
    assert by_class["value"] == by_image["value"]
    assert by_class["ci_high"] - by_class["ci_low"] > by_image["ci_high"] - by_image["ci_low"]


def test_the_findings_and_the_advice_pool_the_same_captioners():
    def captioners(table, **wanted):
        return set(select(table, task="captioning", **wanted)["p_vlm"])

    advised = captioners(load_results(RESULTS, "beyond")[0], metric="gain_over_rival")
    for name in "blind", "table_2", "table_4", "table_6":
        table = load_results(RESULTS, name)[0]
        assert captioners(table, metric="gain", sp_vlm="siglip_b16") == advised


def test_the_headline_has_one_number_in_every_file_that_prints_it():
    names = "blind", "table_2", "table_6"
    found = [Results(load_results(RESULTS, name)[0]).per_task(**GENERIC) for name in names[1:]]
    why = Results(load_results(RESULTS, "blind")[0]).where("not dataset.str.contains('swapped')")
    by_captioner = Results(load_results(RESULTS, "table_4")[0]).per_task(**GENERIC)[0]
    said = [[str(one) for one in each] for each in (*found, why.per_task(**GENERIC))]
    assert said[0] == said[1] == said[2]
    assert said[0][0] == str(by_captioner)
