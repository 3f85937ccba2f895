"""The benchmark of every filter."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import gaso
import survey_rows

ROOT = Path(__file__).parents[2]
BIN = Path(gaso.__file__).parents[2] / "bin"


def survey(*words, folder):
    command = [sys.executable, ROOT / "bench/survey.py", *words, "--json", folder / "rows.json"]
    command += ["--time-chains", BIN / "time_chains", "--gaso", BIN / "gaso"]
    clean = {name: value for name, value in os.environ.items() if name != "GASO_TEST_DATA"}
    done = subprocess.run(command, capture_output=True, text=True, env=clean)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, json.loads((folder / "rows.json").read_text())


def test_every_filter_has_a_row():
    listed = subprocess.check_output([BIN / "gaso", "filters"], text=True)
    filters = {line.split()[0] for line in listed.splitlines()}
    steps = [step for row in survey_rows.ROWS for step in row.template.split("|")]
    timed_on_clips = {"fps", "inverse_telecine", "subtitles"}  # By bench/encodes.py.
    assert filters - {re.match(r" *(\w+)", step)[1] for step in steps} == timed_on_clips


def test_every_row_is_a_chain_that_takes_its_format(tmp_path):
    import survey_inputs

    size = survey_rows.SIZES["cpu"]["small"]
    for row in survey_rows.ROWS:
        if not row.only_on:
            survey_inputs.provide(row.template, size, tmp_path)
            command = [BIN / "gaso", "explain", f"noise:{size}:{row.format}", "-f", row.chain(size)]
            subprocess.run(
                [*command, "--device", "cpu"], cwd=tmp_path, check=True, capture_output=True
            )


def test_rows_are_timed_through_each_front_end_and_beside_a_peer(tmp_path):
    words = ["rgb8 flip(x)", "nv12 convert(rgb8, m", "--sizes", "96x64x2", "--peers", "OpenCV"]
    words += ["--photo", ROOT / "docs/images/viewer.jpg", "--baseline", BIN / "gaso"]
    printed, records = survey(*words, folder=tmp_path)
    assert [record["problems"] for record in records] == [{}] * 4
    assert {name for record in records for name in record["others"]} == {
        "OpenCV",
        "Python",
        "Command",
        "Baseline",
    }
    assert "times OpenCV's on 2" in printed


def test_a_peer_that_does_another_job_is_not_counted(tmp_path):
    words = ["nv12 convert(rgb8)", "--sizes", "96x64", "--peers", "OpenCV", "--also"]
    _, records = survey(*words, folder=tmp_path)
    (record,) = (record for record in records if record["chain"] == "convert(rgb8)")
    assert record["others"] == {}
    assert "correlation" in record["problems"]["OpenCV"]
