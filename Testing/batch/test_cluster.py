import os
from types import SimpleNamespace

import dask
import pytest

from CardiacMotionLib import InputError
from CardiacMotionLib.batch import cluster
from CardiacMotionLib.batch.worker import Outcome


def test_a_study_that_kills_its_workers_fails_alone():
    def process(name):
        if name == "fatal":
            os._exit(1)
        return Outcome({"status": "done"})

    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), cluster.local_cluster(1) as client:
        outcomes = dict(cluster.run_studies(client, SimpleNamespace(process=process), ["fatal", "queued"]))
    assert outcomes["queued"].values["status"] == "done"
    assert outcomes["fatal"].values["status"] == "failed"
    assert "worker died" in outcomes["fatal"].error


def test_a_run_whose_own_workers_are_gone_ends(monkeypatch):
    monkeypatch.setattr(cluster, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(cluster, "_RESTART_SECONDS", 0.1)
    with cluster.local_cluster(0) as client, pytest.raises(InputError, match="stopped serving"):
        list(cluster.run_studies(client, SimpleNamespace(process=str), ["a"]))
