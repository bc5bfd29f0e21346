import logging
import os
import time
from types import SimpleNamespace

import dask
import pytest
from distributed import Security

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


@pytest.fixture(scope="module")
def secured():
    with cluster.local_cluster(0) as client:
        yield client.cluster


def key_settings(authority, client):
    return {
        "distributed.comm.tls.ca-file": authority.tls_ca_file,
        "distributed.comm.tls.client.cert": client.tls_client_cert,
        "distributed.comm.tls.client.key": client.tls_client_key,
    }


def test_a_cluster_is_reached_with_its_key(secured):
    with (
        dask.config.set(key_settings(secured.security, secured.security)),
        cluster.existing_cluster(secured.scheduler_address) as client,
    ):
        assert client.nthreads() == {}


@pytest.mark.parametrize("fault", ["no key", "no key file", "another key", "another client key", "no TLS"])
def test_a_fault_of_tls_gives_one_message_at_once(secured, fault, caplog, tmp_path):
    other, absent = Security.temporary(), str(tmp_path / "absent.pem")
    settings = {
        "no key file": dict.fromkeys(key_settings(other, other), absent),
        "another key": key_settings(other, other),
        "another client key": key_settings(secured.security, other),
    }.get(fault, {})
    address = secured.scheduler_address.replace("tls", "tcp" if fault == "no TLS" else "tls")
    start = time.monotonic()
    with (
        dask.config.set(settings),
        pytest.raises(InputError, match="TLS__CA_FILE"),
        cluster.existing_cluster(address),
    ):
        pass
    assert time.monotonic() - start < 2
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
