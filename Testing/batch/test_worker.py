from types import SimpleNamespace

from CardiacMotionLib.batch.overview import with_columns
from CardiacMotionLib.batch.worker import Batch, Outcome


def test_an_outcome_that_names_no_release_is_not_taken(tmp_path):
    outcome = Batch(tmp_path).confirmed(
        SimpleNamespace(name="a"), Outcome({"status": "done", "gls_pct": -17})
    )
    assert outcome.values.keys() == {"status", "error"}
    assert outcome.values["status"] == "failed"
    assert "another release" in outcome.error


def test_options_are_spelt_as_the_manifests_columns():
    assert with_columns("Give `frame_time_ms`, or `overwrite`.") == 'Give "frame_time", or --overwrite.'
