"""Text stays text on its way through a table."""

import csv
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from CardiacMotionLib.io.tables import read_table, write_table


def test_formulas_are_disarmed_and_numbers_are_not(tmp_path):
    write_table(
        tmp_path / "t.csv", ["a"], [["=1+1", "@x", "-b", "+c", -2.5, None, np.float32("nan"), 'é,"q']]
    )
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file))[1] == ["'=1+1", "'@x", "'-b", "'+c", "-2.5", "", "", 'é,"q']


@given(st.text("=+-@'\",;\t aé#", max_size=6).map(str.strip), st.floats(-1e9, 1e9))
def test_what_is_written_reads_back(tmp_path_factory, text, number):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_table(path, ["label", "value"], [[text, number]])
    (row,) = read_table(path, ["label", "value"])
    assert (row["label"], row.number("value"), row.line) == (text, number, 2)


@pytest.mark.parametrize("label", ["a;=1+1;", 'a; "=1+1"', "a\t@x", "a\n-b", ";;+1"])
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(tmp_path, label):
    write_table(tmp_path / "t.csv", ["frame", "label"], [[0, label]])
    cells = re.split(r"[,;\t\r\n]", (tmp_path / "t.csv").read_text("utf-8"))
    assert not any(cell.lstrip('" ').startswith(tuple("=+-@")) for cell in cells)
    assert read_table(tmp_path / "t.csv", ["label"])[0]["label"] == label
