"""Clients that have only the protos, or only reflection."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cluster.conftest import SECONDS
from tools.servers import program
from voicelr.client.synthetic import write_voice
from voicelr.services.server import services

ROOT = Path(__file__).parents[2]
NAMES = "suspect.wav", "call.wav"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300, **options).stdout


def new_files(folder, speaker):
    return [write_voice(folder, speaker, n, SECONDS).rename(folder / name) for n, name in enumerate(NAMES, 1)]


def test_grpcurl_exchange_in_the_docs_gives_the_sdks_answer(remote, address, tmp_path):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1]
    files, path = new_files(tmp_path, 150), f"{program('grpcurl').parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "VOICELR_SERVER": address}
    answer = json.loads(run("sh", "-ec", script.replace('"lab"', f'"{remote.name}"'), cwd=tmp_path, env=environment))
    assert answer["log10_lr_unbounded"] == remote.client.compare(*files, remote.name).log10_lr_unbounded


def test_reflection_lists_every_service(cluster, address):
    listed = run(program("grpcurl"), "-plaintext", address, "list").split()
    assert {"grpc.health.v1.Health", "voicelr.api.v1.BatchService", *(each.full_name for each in services())} <= {
        *listed
    }


def test_node_example_gives_the_sdks_answer(remote, address, tmp_path):
    if not shutil.which("npm") and os.environ.get("CI") != "true":
        pytest.skip("Node.js is not installed")
    example = shutil.copytree(ROOT / "clients/node", tmp_path / "clients/node", ignore=lambda *_: ["node_modules"])
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", cwd=example)
    files = new_files(tmp_path, 152)
    answer = json.loads(run("node", "compare.js", address, remote.name, *files, cwd=example))
    expected = remote.client.compare(*files, remote.name)
    assert (answer["name"], answer["log10Lr"]) == (expected.name, expected.log10_lr)
