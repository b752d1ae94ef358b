"""The embedded server and the cluster give the same numbers."""

import re

from minio import Minio

from tests.cluster.conftest import validated
from tools.cluster import VOICELR, VOICELR_WORKER, Cluster
from tools.processes import fetch, free_port
from voicelr.client import Client


def trials(lab):
    return (lab.out / "trials.csv").read_bytes()


def test_one_worker_gives_the_embedded_trials_and_comparison(embedded, remote, pair):
    assert trials(remote) == trials(embedded)
    assert trials(remote).count(b"\n") == 1 + 24 * 48
    here, there = (lab.client.compare(*pair, lab.name, one_speaker=True) for lab in (embedded, remote))
    assert (there.id, there.log10_lr_unbounded) == (here.id, here.log10_lr_unbounded)
    assert remote.client.replay(there.id).agrees


def test_two_workers_give_the_embedded_trials(embedded, servers, settings, voices, tmp_path):
    keys = {"access_key": settings.s3_access_key, "secret_key": settings.s3_secret_key, "region": settings.s3_region}
    Minio(endpoint=settings.s3_url.removeprefix("http://"), secure=False, **keys).make_bucket(bucket_name="second")
    second, address = Cluster(tmp_path), f"127.0.0.1:{free_port()}"
    second.environment = servers.environment | {
        "VOICELR_S3_BUCKET": "second",
        "VOICELR_REDIS_URL": f"{settings.redis_url}/1",
    }
    try:
        second.add("front", [*VOICELR, "serve"], listen=address)
        for name in ("one", "two"):
            second.add(name, [*VOICELR_WORKER, "batch"])
        second.wait_until_ready()
        with Client(address) as client:
            assert trials(validated(client, voices, tmp_path / "out")) == trials(embedded)
        for name in ("one", "two"):
            assert re.search(
                r'outcomes_total\{lane="batch",outcome="OK"\} [1-9]', fetch(second.metrics_ports[name], "/metrics")
            )
    finally:
        second.__exit__()
