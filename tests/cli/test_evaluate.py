import json

import pandas as pd
import pytest

PLAIN = "score,loss\n0.9,0\n0.8,1\n0.7,0\n0.6,1\n"
RECORDS = [{"score": s, "loss": n % 2} for n, s in enumerate([0.9, 0.8, 0.7, 0.6])]
SAME_TABLE = {
    "plain": PLAIN.encode(),
    "byte-order mark and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": PLAIN.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ",").encode(),
    "title and blank rows": f"Résultats, mai\n\n{PLAIN},\n\n".encode("cp1252"),
    "header case": PLAIN.replace("score,loss", " Score , LOSS").encode(),
    "percentages and flags": b"loss,score\nfalse,90%\nTRUE,80%\nno,70%\nyes,60%",
    "thousands": b'score,loss\n"1,200.5",0\n900,1\n80,0\n-7e2,1',
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)).encode(),
    "pasted JSON Lines": (
        "```json\n# mine\n" + "\r".join(map(json.dumps, RECORDS)) + "\n```\n"
    ).encode(),
    "accounts' minus": b"score,loss\n1,0\n(1.5),1\n2-,0\n-3,1",
    "JSON records": json.dumps(RECORDS).encode(),
    "JSON columns": json.dumps(pd.DataFrame(RECORDS).to_dict("list")).encode(),
    "pandas' default JSON": pd.DataFrame(RECORDS).to_json().encode(),
    "Parquet": pd.DataFrame(RECORDS).to_parquet(),
}


@pytest.fixture
def evaluate(tmp_path, mapapsp):
    def run(content, *options):
        (tmp_path / "scores").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return mapapsp("evaluate", tmp_path / "scores", *options)

    return run


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_of_a_table_gives_the_hand_worked_answer(evaluate, form):
    report = json.loads(evaluate(SAME_TABLE[form], "--json").output)
    found = [report[key] for key in ("n", "error_rate", "aurc", "augrc", "excess_aurc")]
    assert found == pytest.approx([4, 0.5, 13 / 48, 3 / 16, 6 / 48])


def test_text_output_and_options(evaluate):
    table = "p,wrong,image\n0.9,0,a\n0.8,1,a\n0.7,0,a\n0.6,1,a\n"
    options = ["--score", "p", "--loss", "wrong", "--group", "image", "--risk", "0.4"]
    lines = [" ".join(line.split()) for line in evaluate(table, *options).output.splitlines()]
    assert {"aurc_interval 0.2708 to 0.2708 (95%)", "coverage_at_risk 0.4 0.7500"} <= set(lines)


def test_an_ambiguous_comma_is_not_guessed(evaluate):
    table = "score;loss\n1,234;0\n5;1\n"
    assert "line 2: the comma in '1,234'" in evaluate(table).output
    areas = [json.loads(evaluate(table, "--json", "--decimal", m).output)["aurc"] for m in ".,"]
    assert areas == [0.125, 0.875]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("score,loss\n", "is empty"),
        ("score,loss\n0.5,0\nnan,1\n", "line 3: score is NaN"),
        ("score,loss\n0.5,0\n0.4\n", "line 3: loss is empty"),
        ("score,loss\nhigh,0\n", "line 2: score is 'high', which is not a number"),
        ("score,loss\n0.5,-1\n", "line 2: loss is -1.0"),
        ("score,loss\n0,5,1\n", "line 2 has 3 cells"),
        ("score,correct\n0.5,1\n", "no column is named 'loss'; found: score, correct"),
        ("score,Score,loss\n1,2,0\n", "2 columns are named 'score'"),
        ("id,score,loss\na,0.5,1\nTotal,0.5,1\n", "line 3 looks like a summary"),
        ('id,score,loss\na,0.5,1\nb,0.4,0,"open\nc,0.3,1\n', "line"),
        ('score,loss,note\n0.5,1,"open\n0.4,0,x\n', "quote"),
        ('{"score": [1, 2], "loss": [0]}', "lengths of its columns differ"),
        ('{"score": 1, "loss": 0}\n{"score": 1,\n', "line 2 is not valid JSON"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_bad_files_name_their_cause(evaluate, content, message):
    done = evaluate(content)
    assert done.exit_code == 1
    assert message in done.output


def test_bad_rows_can_be_named_and_skipped(evaluate):
    done = evaluate(PLAIN + ",1\n0.1,0,7\n", "--skip-bad-rows", "--json")
    assert json.loads(done.stdout)["aurc"] == pytest.approx(13 / 48)
    assert all(text in done.stderr for text in ("line 6: score is empty", "line 7 has 3 cells"))


def test_calibrate_says_when_there_is_no_threshold(mapapsp, tmp_path):
    (path := tmp_path / "scores.csv").write_text(PLAIN)
    assert (
        json.loads(mapapsp("calibrate", path, "--risk", 0.1, "--json").output)["threshold"] is None
    )
    assert "more labelled items might" in mapapsp("calibrate", path, "--risk", 0.1).output
    path.write_text("score,loss,scorer,mine\n1,0,a,1\n,0,a,2\n")
    for column, expected in {"score": (1, "a"), "mine": (2, None)}.items():
        found = json.loads(
            mapapsp("calibrate", path, "--risk", 0.1, "--json", "--score", column).stdout
        )
        assert (found["n"], found["scorer"]) == expected
    path.write_text("score,loss,scorer\n1,0,a\n2,0,b\n")
    assert "mixes the scores of 2 scorers" in mapapsp("calibrate", path, "--risk", 0.1).output


def test_calibrate_does_not_overwrite_its_input_under_another_name(mapapsp, tmp_path):
    (path := tmp_path / "scores.csv").write_text(PLAIN)
    (link := tmp_path / "link.json").symlink_to(path)
    assert "would overwrite" in mapapsp("calibrate", path, "--risk", 0.1, "--out", link).output
    assert link.read_text() == PLAIN
