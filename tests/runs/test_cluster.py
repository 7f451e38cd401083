"""A real Dask cluster of two worker processes, on loopback."""

import os
import signal

import pytest

import fewgenes as fg
from long_runs import LONG, assert_same, long_scan, noise, stop_at

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def guests(client):
    found = client.run(lambda dask_worker: [name for name in dask_worker.plugins if name.startswith("fewgenes")])
    return [name for names in found.values() for name in names]


@pytest.mark.parametrize("name", LONG)
def test_the_result_is_that_of_a_local_scan(name, client, uninterrupted):
    assert_same(long_scan(name, client=client), uninterrupted(name))
    assert not guests(client)


def test_later_tasks_are_told_the_bar(client, monkeypatch):
    tasks, submit = [], client.submit
    monkeypatch.setattr(client, "submit", lambda *given, **more: tasks.append(given[2].task) or submit(*given, **more))
    result = fg.scan(*noise(14, 300), top=10, client=client)
    assert tasks[0][1] == []
    (size, cost, margin), *_ = tasks[-1][1]
    assert (size, cost) == (2, 0)
    assert 0 < margin <= result.panels["margin"].iloc[-1]


def test_a_stopped_cluster_scan_resumes_locally(client, uninterrupted, tmp_path):
    with pytest.raises(fg.ScanInterrupted):
        long_scan("all", client=client, checkpoint=tmp_path, progress=stop_at(0.3))
    assert not guests(client)
    assert_same(long_scan("all", checkpoint=tmp_path), uninterrupted("all"))


@pytest.mark.parametrize("options", [{}, {"null": "uniform"}, {"max_errors": None, "top": 5}], ids=str)
def test_a_permutation_test_is_that_of_a_local_one(options, client):
    spread, local = (fg.scan(*noise(14, 80), **{key: options[key] for key in options if key != "null"}) for _ in "ab")
    how = {"n_shuffles": 40, "null": options.get("null", "labels"), "threads": 1}
    fg.permutation_test(*noise(14, 80), result=spread, client=client, **how)
    fg.permutation_test(*noise(14, 80), result=local, **how)
    assert spread.chance == local.chance


def test_the_command_line_takes_a_scheduler(client, cli):
    X, y = noise(14, 80)
    X.assign(state=y).to_csv("study.csv")
    command = ("scan", "study.csv", "--label-column", "state", "--shuffles", 20)
    assert cli(*command, "--scheduler", client.scheduler.address).stdout == cli(*command).stdout != ""


def test_a_client_must_be_one():
    with pytest.raises(ValueError, match="Client"):
        fg.scan(*noise(8, 8), client="tcp://127.0.0.1:1")


@pytest.mark.parametrize("name", ["all", pytest.param("best", marks=pytest.mark.slow)])
def test_a_worker_may_be_killed_midway(name, client, uninterrupted):
    client.wait_for_workers(2)
    victims = [*client.run(os.getpid).values()][:1]

    def kill(share):
        if 0.05 < share < 1 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    assert_same(long_scan(name, client=client, progress=kill), uninterrupted(name))
    assert not victims
