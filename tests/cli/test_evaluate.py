import gzip
import io
import json
import os
import re
import subprocess
import sys

import pandas as pd
import pytest

from mapapsp_core.abstain.files import delimited
from mapapsp_core.abstain.files import reading as user_files

PLAIN = "score,loss\n0.9,0\n0.8,1\n0.7,0\n0.6,1\n"
RECORDS = [{"score": s, "loss": n % 2} for n, s in enumerate([0.9, 0.8, 0.7, 0.6])]
LINES = "\n".join(map(json.dumps, RECORDS))
SEMICOLONS = PLAIN.replace(",", ";").replace(".", ",")
pd.DataFrame(RECORDS).to_excel(WORKBOOK := io.BytesIO(), startrow=2)
SAME_TABLE = {
    "plain.csv": PLAIN,
    "no ending": PLAIN,
    "byte-order mark and CRLF.CSV": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs.txt": PLAIN.replace(",", "\t").encode("utf-16"),
    "title, semicolons and decimal commas.csv": f"Mai, juin\n\n{SEMICOLONS}",
    "title and blank rows.csv": f"Résultats, mai\n\n{PLAIN},\n\n",
    **{f"{name}.csv": PLAIN.encode(name) for name in ("utf-16-be", "utf-32", "utf-32-le")},
    "header case.csv": PLAIN.replace("score,loss", " Score , LOSS"),
    "two files joined.csv": PLAIN.replace("0.7", "score,loss\n0.7"),
    "percentages and flags.csv": "loss,score\nfalse,90%\nTRUE,80%\nno,70%\nyes,60%",
    "thousands.csv": 'score,loss\n"1,200.5",0\n900,1\n80,0\n-7e2,1',
    "labels.csv": "score,prediction,label\n4,Big_Dog,big dog\n3,cat,dog\n2,3,3.0\n1,dog,cat",
    "full stops.csv": "score,prediction,label\n4,Cup.,cup\n3,cat.,cup\n2,cat,cat\n1,cup,cat",
    "-1 as a class.csv": "score,prediction,label\n4,-1,-1\n3,1,-1\n2,1,1\n1,-1,1",
    "a loss beats a label.csv": "score,loss,prediction,label\n4,0,a,b\n3,1,a,a\n2,0,a,a\n1,1,a,a",
    "packed.tsv.gz": gzip.compress(PLAIN.replace(",", "\t").encode()),
    "workbook.xlsx": WORKBOOK.getvalue(),
    "misnamed.tsv": PLAIN,
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "records.json": json.dumps(RECORDS),
    "columns.json": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    "pandas' default.json": pd.DataFrame(RECORDS).to_json(),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
}


@pytest.fixture
def evaluate(tmp_path, mapapsp):
    def run(content, *options, name="scores.csv", command="evaluate"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return mapapsp(command, tmp_path / name, *options)

    return run


@pytest.fixture
def calibrate(evaluate):
    return lambda content, *options: evaluate(content, "--risk", *options, command="calibrate")


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_of_a_table_gives_the_hand_worked_answer(evaluate, form):
    report = json.loads(evaluate(SAME_TABLE[form], "--json", name=form).stdout)
    found = [report[key] for key in ("n", "error_rate", "aurc", "augrc", "excess_aurc")]
    assert found == pytest.approx([4, 0.5, 13 / 48, 3 / 16, 6 / 48])


def test_text_output_and_options(evaluate):
    table = "p,wrong,image\n0.9,0,a\n0.8,1,a\n0.7,0,a\n0.6,1,a\n"
    table += table.partition("\n")[2].replace("a", "b")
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
        ("score,loss\n0.5,0\nnan,1\n", "line 3: score is 'nan'"),
        ("score,loss\n0.5,0\n0.4\n", "line 3: loss is empty"),
        ("score,loss\nhigh,0\n", "line 2: score is 'high', not a usable number"),
        ("score,loss\n0.5,0\ninf,1\n", "line 3: score is 'inf'"),
        ("image,score,loss\na,0.5,0\na,0.4,1\n", "of one group or image"),
        ("score,prediction,label\n1,cat,0\n2,dog,1", "no label is ever predicted"),
        ("score,prediction,label\n1,A,A\n2,A,a", "'A' and 'a' differ only in case"),
        ("score,prediction,label\n1,0,0\n2,1,-1", "line 3: label is '-1', not a class"),
        ("score,loss,x\n1,0,a\n2,1,é".encode("cp1252"), "line 3 is not utf-8 text"),
        ("score,loss\n0.5,-1\n", "line 2: loss is '-1'"),
        ("score,loss\n0,5,1\n", "line 2 has 3 cells"),
        ("score,correct\n0.5,1\n", "no column is named 'loss'; found: score, correct"),
        ("score,Score,loss\n1,2,0\n", "2 columns are named 'score'"),
        ("id,score,loss\na,0.5,1\nTotal,0.5,1\n", "line 3 looks like a summary"),
        ('id,score,loss\na,0.5,1\nb,0.4,0,"open\nc,0.3,1\n', "line"),
        ('score,loss,note\n0.5,1,"open\n0.4,0,x\n', "quote"),
        ("0.5,0\n0.4,1\n", "--columns"),
        (b"PK\x03\x04\0\0\xff\xfe\x01", "check the end of its name"),
    ],
)
def test_bad_files_name_their_cause(evaluate, content, message):
    done = evaluate(content)
    assert done.exit_code == 1
    assert message in done.output


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"score": [1, 2], "loss": [0]}', "lengths of its columns differ"),
        ("a.json", '[{"score": 1,', "a.json: it is not valid JSON"),
        ("a.jsonl", '{"score": 1, "loss": 0}\n{"score": 1,\n', "line 2 is not valid JSON"),
        ("a.xls", "old", "save it as .xlsx"),
        ("a.xlsx", "text", "a.xlsx: File is not a zip"),
        ("a.parquet", "text", "a.parquet: "),
        (
            "a.csv.gz",
            gzip.compress(PLAIN.encode(), mtime=0)[:-9],
            "a.csv.gz: Compressed file ended",
        ),
    ],
)
def test_bad_files_of_other_formats_name_their_cause(evaluate, name, content, message):
    assert message in evaluate(content, name=name).output


@pytest.mark.parametrize(
    ("module", "limit", "form"),
    [
        (user_files, "MAX_ROWS", "plain.csv"),
        (user_files, "MAX_ROWS", "table.parquet"),
        (user_files, "MAX_CELLS", "workbook.xlsx"),
        (user_files, "MAX_PARQUET_BYTES", "table.parquet"),
        (delimited, "MAX_TEXT_BYTES", "packed.tsv.gz"),
    ],
)
def test_a_table_past_a_limit_is_refused(evaluate, monkeypatch, module, limit, form):
    monkeypatch.setattr(module, limit, 3)
    assert "larger than the limit" in evaluate(SAME_TABLE[form], name=form).output


def test_bad_rows_can_be_named_and_skipped(evaluate, caplog):
    done = evaluate(PLAIN + ",1\n0.1,0,7\n", "--skip-bad-rows", "--json")
    assert json.loads(done.stdout)["aurc"] == pytest.approx(13 / 48)
    assert all(text in caplog.text for text in ("line 6: score is empty", "line 7 has 3 cells"))


def test_a_printed_threshold_is_the_saved_one(calibrate, tmp_path):
    rows = "0.9999998,0\n" * 600 + "0.9999994,0\n" * 100 + "0.9999992,1\n" * 300
    said = calibrate(f"score,loss\n{rows}", 0.1, "--out", tmp_path / "t.json").output
    saved = json.loads((tmp_path / "t.json").read_text())["threshold"]
    assert float(re.search(r"scores of (\S+) or more", said)[1]) == saved == 0.9999994


def test_with_no_threshold_it_says_what_the_rows_do_support(calibrate):
    table = "score,loss\n" + "".join(f"{n},{int(n < 30 or n == 70)}\n" for n in range(96))
    instead = json.loads(calibrate(table, 0.05, "--json").stdout)["instead"]
    # The top 68 rows hold 3 errors, and the top 69 hold 4.
    assert (instead["uncertified_threshold"], instead["uncertified_coverage"]) == (28, 68 / 96)
    lowest = instead["lowest_risk"]
    at, below = (json.loads(calibrate(table, r, "--json").stdout) for r in (lowest, lowest - 0.01))
    assert (at["coverage"], below["threshold"]) == (instead["coverage_at_lowest_risk"], None)
    said = calibrate(table, 0.05).output
    assert all(words in said for words in (f"--risk {lowest}", "weakens", "NOT CERTIFIED"))


def test_calibrate_says_when_there_is_no_threshold(mapapsp, tmp_path):
    (path := tmp_path / "scores.csv").write_text(PLAIN)
    assert (
        json.loads(mapapsp("calibrate", path, "--risk", 0.1, "--json").stdout)["threshold"] is None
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


def test_a_terminal_that_lacks_a_character_gets_the_whole_output(tmp_path):
    rows = "".join(f"{n},{-n},{int(n < 9)}\n" for n in range(40))
    (tmp_path / "s.csv").write_text(f"score,信頼,loss\n{rows}", "utf-8")
    words = "evaluate", "s.csv", "--score", "score", "--score", "信頼"
    done = subprocess.run(
        [sys.executable, "-m", "mapapsp_core", *words],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    assert b"Gain over score" in done.stdout
