"""Where the runs execute, and what is killed on the way, changes no result."""

import json
import os
import socket
import time

import numpy as np
import pandas as pd
import pytest

from albl import Blend
from albl.cli import main
from albl.experiments import Protocol, RunsFailed, _dask, load, run
from experiments.saboteurs import Dies, DiesOnce, Locked, Unloadable, Witness, traced

TIMES = ["seconds", "cpu_seconds"]


def experiment(data, armed, **where):
    strategies = {"albl": "albl", "uncertain": "uncertain", "fragile": DiesOnce(armed)}
    strategies["blend"] = Blend(
        ["uncertain", "random"], lambda past, rng: rng.dirichlet([1, 1]), reward=lambda pool, row: 1
    )
    protocol = Protocol(budget=6, batch_size=2, label_noise=0.1)
    curves = run({"set": data}, strategies, seeds=3, protocol=protocol, **where)
    return curves.drop(columns=TIMES)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def witnessed(data, log, **where):
    run({"set": data}, Witness(log), seeds=4, protocol=Protocol(budget=1), **where)
    return [line.split() for line in log.read_text().splitlines()]


def assert_unsendable_strategies_fail_alone(data, **where):
    strategies = [Locked(), Unloadable(), "random"]
    with pytest.raises(RunsFailed) as raised:
        run({"set": data}, strategies, seeds=1, protocol=Protocol(budget=2), **where)
    locked, unloadable = raised.value.failures["error"]
    assert "cannot be pickled" in locked
    assert "No module named 'a_module_of_the_client'" in unloadable
    assert set(raised.value.curves["strategy"]) == {"random"}


# One test for each kind of worker, as starting them is what takes the time.
def test_processes(blobs, tmp_path):
    armed = tmp_path / "armed"
    expected = experiment(blobs, armed, n_jobs=1)
    assert_same(experiment(blobs, armed, n_jobs=2), expected)

    assert_unsendable_strategies_fail_alone(blobs, n_jobs=2)

    rng = np.random.default_rng(0)
    np.save(tmp_path / "pool.npy", rng.random((120_000, 2), dtype=np.float32))
    large = np.load(tmp_path / "pool.npy", mmap_mode="r"), rng.integers(2, size=120_000)
    seen = witnessed(large, tmp_path / "log", n_jobs=2)
    assert [(threads, file) for _, threads, file in seen] == [("1", "pool.npy")] * 4
    assert str(os.getpid()) not in [pid for pid, *_ in seen]

    armed.touch()
    assert_same(experiment(blobs, armed, n_jobs=2), expected)
    assert not armed.exists()

    # A run that kills every process it gets fails alone.
    with pytest.raises(RunsFailed, match=r"1 run failed:\s+dies on set, seed 0") as raised:
        run({"set": blobs}, [Dies(), "random"], seeds=1, protocol=Protocol(budget=2), n_jobs=2)
    assert set(raised.value.curves["strategy"]) == {"random"}


def test_dask_cluster(blobs, tmp_path, python, monkeypatch):
    # Dask's memory manager drops idle copies every two seconds, which would blur the count below.
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ACTIVE_MEMORY_MANAGER__START", "False")
    monkeypatch.setenv("DASK_LOGGING__DISTRIBUTED", "error")
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    file = tmp_path / "scheduler.json"
    python("-m", "distributed.cli.dask_scheduler", *loopback, "--port=0", "--scheduler-file", file)
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    worker = ("-m", "distributed.cli.dask_worker", address, *loopback, "--no-nanny", "--nthreads=1")
    workers = [
        python(*worker, "--memory-limit=3e9", "--local-directory", tmp_path) for _ in range(2)
    ]
    with _dask.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        assert client.submit(_dask.memory_for_caches).result() == 1.5e9
    assert_unsendable_strategies_fail_alone(blobs, scheduler=address)

    armed, arrivals = tmp_path / "armed", tmp_path / "arrivals"
    expected = experiment(blobs, armed, n_jobs=1)
    X = traced(blobs[0], str(arrivals))
    arrivals.unlink()
    assert_same(experiment((X, blobs[1]), armed, scheduler=address), expected)
    assert sorted(map(int, arrivals.read_text().split())) == sorted(w.pid for w in workers)

    armed.touch()
    assert_same(experiment(blobs, armed, scheduler=address), expected)
    (survivor,) = [worker for worker in workers if worker.poll() is None]

    seen = witnessed(blobs, tmp_path / "log", scheduler=address)
    assert {(pid, threads) for pid, threads, _ in seen} == {(str(survivor.pid), "1")}

    monkeypatch.setattr(_dask, "_WORKER_SECONDS", 0.2)
    armed.touch()
    with pytest.raises(ConnectionError, match="had no worker"):
        experiment(blobs, armed, scheduler=address)


def test_an_unreachable_scheduler_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(_dask, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert main(["compare", "heart", "--scheduler", address, "--out", str(tmp_path)]) == 2
    assert f"cannot reach a Dask scheduler at {address}" in capsys.readouterr().err


def test_a_killed_command_resumes(tmp_path, python, monkeypatch):
    monkeypatch.chdir(tmp_path)
    strategies = "albl,random,experiments.saboteurs:HangsOnce"
    command = ["compare", "heart", "--strategies", strategies, "--budget=5", "--runs=2", "--jobs=1"]
    armed = tmp_path / "armed"
    armed.touch()
    process = python("-m", "albl", *command, "--out=killed")
    wait_until(lambda: not armed.exists())
    process.kill()
    process.wait()
    before = load("killed/runs")
    assert set(before["strategy"]) == {"albl", "random"}

    assert main([*command, "--out=killed"]) == main([*command, "--out=whole"]) == 0
    after, whole = load("killed/runs"), load("whole/runs")
    assert_same(after.drop(columns=TIMES), whole.drop(columns=TIMES))
    assert_same(
        after[after["key"].isin(before["key"])].reset_index(drop=True)[list(before)], before
    )
