"""What is computed once stays computed, and what is lost or damaged is made again or refused."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.manifests import absolute_rows, listing
from tests.stored import damage
from voicelr.api.v1.operation_pb2 import ListOperationsRequest
from voicelr.client import Client, VoicelrError
from voicelr.core.errors import DamagedError


def jobs(client):
    return list(client.pages(client.operations.ListOperations, ListOperationsRequest()))


def test_second_identical_run_recomputes_and_rewrites_nothing(store, validated, corpus, recipe):
    before = {path: path.stat().st_mtime_ns for path in store.rglob("*") if path.is_file()}
    with Client(home=store) as client:
        assert client.validate(**corpus, system=recipe, name="lab").name == validated[1].name
        again, first = (job.progress.steps_computed for job in jobs(client))
    assert again == 0 < first
    assert all(path.stat().st_mtime_ns == written for path, written in before.items())


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_run_that_is_stopped_halfway_resumes_to_the_same_result(validated, corpus, recipe, tmp_path, stop):
    manifests = [f"--{role}={path}" for role, path in corpus.items()]
    # A process that was started in the background inherits a SIGINT that is ignored.
    start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import voicelr.client.__main__"
    command = [sys.executable, "-c", start, "validate", *manifests, f"--system={recipe}", "--name=lab"]
    with subprocess.Popen(
        [*command, f"--out={tmp_path}"], env=os.environ | {"VOICELR_HOME": str(tmp_path)}, stderr=subprocess.PIPE
    ) as run:
        while not any(tmp_path.glob("cache/Update/*")):
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.005)
        run.send_signal(stop)
        assert b"Traceback" not in run.stderr.read()
    measured = {path: path.stat().st_mtime_ns for path in tmp_path.glob("files/*/cache/Measure/*")}
    with Client(home=tmp_path) as client:
        assert [job.done for job in jobs(client)] == [False]
        assert dict(client.validate(**corpus, system=recipe, name="lab").files) == dict(validated[1].files)
        assert [job.done for job in jobs(client)] == [True]
    assert measured
    assert all(path.stat().st_mtime_ns == written for path, written in measured.items())


def test_open_job_whose_request_is_damaged_fails_and_is_closed(store):
    (job,) = store.glob("jobs/*")
    (store / "open" / "request").mkdir(parents=True)
    (job / "outcome").rename(store / "open" / "request" / job.name)
    damage(job / "request")
    with Client(home=store) as client, pytest.raises(DamagedError, match="request is damaged"):
        client.wait(jobs(client)[0])
    assert not list(store.glob("open/*/*"))


def test_comparison_needs_nothing_from_the_cache(store, validated, voice):
    for folder in [store / "cache", *store.glob("files/*/cache")]:
        shutil.rmtree(folder)
    with Client(home=store) as client:
        assert client.compare(voice(50), voice(50, 2), "lab") == validated[2]


def test_damaged_cache_is_recomputed(store, validated, corpus, recipe, voice):
    for path in [*store.glob("cache/*/*"), *store.glob("files/*/cache/*/*")]:
        damage(path)
    with Client(home=store) as client:
        assert client.compare(voice(50), voice(50, 2), "lab") == validated[2]
        assert dict(client.validate(**corpus, system=recipe, name="lab").files) == dict(validated[1].files)


def test_damaged_model_is_an_error_and_never_a_wrong_lr(store, voice):
    for path in store.glob("pinned/*"):
        damage(path)
    with Client(home=store) as client, pytest.raises(DamagedError, match="pinned/"):
        client.compare(voice(51), voice(50, 2), "lab")


def test_replay_reads_the_audio_itself_and_finds_it_damaged(store, validated):
    comparison = validated[2]
    with Client(home=store) as client:
        assert client.replay(comparison.id).agrees
        damage(store / "files" / comparison.questioned.sha256 / "content")
        with pytest.raises(VoicelrError, match=f"{comparison.questioned.sha256} is damaged"):
            client.replay(comparison.id)


def test_batch_computes_the_odd_missing_feature_that_its_sample_did_not_meet(store, corpus, tmp_path):
    files = [row["path"] for manifest in (corpus["known"], corpus["questioned"]) for row in absolute_rows(manifest)]
    questioned = listing(tmp_path / "questioned.csv", files[:1])
    with Client(home=store) as client:
        before = client.rows(client.batch("lab", listing(tmp_path / "known.csv", files), questioned))
        shutil.rmtree(store / "cache")
        for folder in sorted(store.glob("files/*/cache/Extract"))[::30]:
            shutil.rmtree(folder)
    with Client(home=store) as client:
        assert client.rows(client.batch("lab", tmp_path / "known.csv", questioned)) == before
    assert len(files) > 40
    assert before["log10_lr"].null_count == 0
