"""What `strain` prints."""

import re

from click.testing import CliRunner

from CardiacMotionLib import report
from CardiacMotionLib.cli import main
from CardiacMotionLib.io.results import write_result


def strain(*arguments):
    return CliRunner().invoke(main, ["strain", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_verdict_comes_first_and_each_value_has_its_uncertainty_and_support(scarred, monkeypatch):
    summary = scarred[1].summary() | {
        "verdict": "failed",
        "doubts": ["The wall was lost. Check `reference_frame`."],
        "uncertainty": {"gls_pct": 1.26},
        "ef_pct": None,
        "not_measured": {"volume": "The wall was lost. Check `reference_frame`."},
    }
    monkeypatch.setattr(report, "measure_folder", lambda *_, **__: summary)
    printed = strain("result")
    assert printed.splitlines()[:2] == [
        "Verdict: failed. Do not use these values.",
        "  The wall was lost. Check --reference-frame.",
    ]
    assert re.search(rf"\(GLS\) +{summary['gls_pct']:.1f} % +\+/- 1.3 +from 16 of 17 segments", printed)
    assert re.search("Ejection fraction +- +Withheld; see the doubts", printed)


def test_the_name_reaches_the_report(scarred, tmp_path):
    write_result(tmp_path, scarred[1].motion)
    strain(tmp_path, "--name", "s03")
    assert "<h1>s03</h1>" in (tmp_path / "report.html").read_text(encoding="utf-8")
