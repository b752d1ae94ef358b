"""Tokens and certificates, from each kind of client, against the chart's own pods."""

import asyncio
import json
import os
import shutil
import socket
import ssl

import pytest

from tests.deploy.chart import DEPLOY, render, run
from tools.processes import fetch
from voicelr.client import AsyncClient, Client, UnauthenticatedError, UnavailableError, connection


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_CONTACT_S", 0)


def certificate(folder, name, secrets=None, *extensions):
    """Signed by the trial's authority, or without it by itself."""
    files = {"cert_file": folder / f"{name}.crt", "key_file": folder / f"{name}.key"}
    request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
    signer = ["-CA", secrets / "tls/ca.crt", "-CAkey", secrets / "ca.key"] if secrets else []
    added = [word for each in ("basicConstraints=CA:FALSE", *extensions) for word in ("-addext", each)]
    run("openssl", *request.split(), *signer, *added, "-out", files["cert_file"], "-keyout", files["key_file"])
    return files


@pytest.fixture(scope="module")
def mutual(pods):
    """A second front, which demands a certificate."""
    objects = render("trial.enabled=true", "secrets.clientAuthority=voicelr-tls")
    pods.start("front", objects, "mutual").wait_until_ready()
    yield f"127.0.0.1:{pods.ports['mutual']['grpc']}"
    assert pods.processes["mutual"].stop() == 0


def test_pods_complete_a_comparison_that_replays_on_an_embedded_server(connect, comparison, tmp_path):
    connect("admin").export(comparison.name, tmp_path / "comparison.zip")
    with Client(home=tmp_path / "home") as embedded:
        assert embedded.replay(tmp_path / "comparison.zip").log10_lr == pytest.approx(comparison.log10_lr, abs=1e-6)
    assert comparison.log10_lr > 0


def test_plaintext_and_an_unknown_authority_get_no_answer(connect, tmp_path):
    for ca_file in ("", certificate(tmp_path, "other")["cert_file"]):
        with pytest.raises(UnavailableError, match="cannot be reached"):
            connect("admin", ca_file=ca_file).list_calibrations()


def test_certificate_must_be_signed_and_listed(connect, secrets, mutual, validation, tmp_path):
    assert connect("", "mutual", **certificate(tmp_path, "robot.lab", secrets)).list_calibrations()
    with pytest.raises(UnauthenticatedError):
        connect("", "mutual", **certificate(tmp_path, "unlisted", secrets)).list_calibrations()
    for access in ({}, certificate(tmp_path, "robot.lab")):
        with pytest.raises(UnavailableError):
            connect("admin", "mutual", **access).list_calibrations()
    with pytest.raises(UnauthenticatedError):
        connect("", **certificate(tmp_path, "robot.lab")).list_calibrations()


def test_every_client_takes_its_credentials_from_the_environment(
    connect, secrets, mutual, comparison, pair, tmp_path, monkeypatch, voicelr
):
    access = {"token": "colleague", "ca_file": secrets / "tls/ca.crt", **certificate(tmp_path, "unlisted", secrets)}
    for name, value in access.items():
        monkeypatch.setenv(f"VOICELR_{name.upper()}", str(value))

    async def compare():
        async with AsyncClient(mutual) as client:
            return await client.compare(*pair, "lab")

    assert asyncio.run(compare()).name == comparison.name
    command = voicelr("compare", *pair, "--system", "lab", "--server", mutual, "--json")
    assert json.loads(command.stdout)["name"] == comparison.name
    if not shutil.which("npm") and os.environ.get("CI") != "true":
        pytest.skip("Node.js is not installed")
    example = shutil.copytree(
        DEPLOY.parent / "clients/node", tmp_path / "clients/node", ignore=lambda *_: ["node_modules"]
    )
    (tmp_path / "proto").symlink_to(DEPLOY.parent / "proto")
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", cwd=example)
    assert json.loads(run("node", "compare.js", mutual, "lab", *pair, cwd=example))["name"] == comparison.name


def test_token_is_added_and_withdrawn_without_a_restart(connect, pods, mutual, secrets, voicelr, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_OUTAGE_S", 0)
    callers = pods.folder / "mutual/secrets/callers/callers.toml"
    before = callers.read_text()
    token = voicelr("token", "ana@lab", "--role", "read", "--callers", callers).stdout.strip()
    assert token not in callers.read_text()
    client = connect(token, "mutual", **certificate(tmp_path, "unlisted", secrets))
    client.list_calibrations()
    callers.write_text(before + "[[caller")
    with pytest.raises(UnavailableError, match="cannot read its list of callers"):
        client.list_calibrations()
    callers.write_text(before)
    with pytest.raises(UnauthenticatedError):
        client.list_calibrations()


def test_renewed_certificate_is_served_without_a_restart(pods, secrets, tmp_path):
    renewed = certificate(tmp_path, "renewed", secrets, "subjectAltName=IP:127.0.0.1")
    for name, file in (("tls.crt", "cert_file"), ("tls.key", "key_file")):
        shutil.copy(renewed[file], pods.folder / "front/secrets/tls" / name)
    context = ssl.create_default_context(cafile=secrets / "tls/ca.crt")
    context.set_alpn_protocols(["h2"])
    address = "127.0.0.1", pods.ports["front"]["grpc"]
    with socket.create_connection(address) as plain, context.wrap_socket(plain, server_hostname=address[0]) as tls:
        assert tls.getpeercert()["subject"] == ((("commonName", "renewed"),),)


def test_no_secret_reaches_a_log_or_a_metric(pods, secrets, comparison):
    files = [secrets / "admin-token", secrets / "callers/relay-token", *(secrets / "backends").iterdir()]
    for part in ("front", "calibration", "interactive", "batch"):
        shown = pods.processes[part].log.read_text() + fetch(pods.ports[part]["metrics"], "/metrics")
        assert not [file.name for file in files if file.read_text().strip() in shown]
