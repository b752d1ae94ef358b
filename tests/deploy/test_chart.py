"""What the chart and the compose file promise, read from their own tools' output."""

import json
import subprocess
from importlib.metadata import version

import pytest
import yaml

from tests.deploy.chart import DEPLOY, EVERYTHING, pods_of, render, run
from tools.servers import program
from voicelr.services.cluster.protection import check_exposure, relay_credentials
from voicelr.services.cluster.settings import read_settings

PARTS = ["front", "calibration", "interactive", "batch"]


@pytest.mark.parametrize("values", [(), EVERYTHING])
def test_chart_passes_strict_lint(values):
    run(program("helm"), "lint", "--strict", DEPLOY / "chart", *(f"--set={value}" for value in values))


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ("front.replica=3", "replica"),
        ("batch.processes=0", "processes"),
        ("secrets.tls=", "tls"),
        ("s3.importPrefixes={intake}", "importPrefixes"),
        ("networkPolicy.clients=null", "clients"),
        ("keda.enabled=true", "needs monitoring.enabled"),
    ],
)
def test_wrong_value_is_named(value, named):
    result = subprocess.run(
        [program("helm"), "template", DEPLOY / "chart", "--set", value], capture_output=True, text=True
    )
    assert result.returncode
    assert named in result.stderr


def test_defaults_hold_no_secret_and_run_this_release_with_a_read_only_root():
    objects = render()
    assert {each["kind"] for each in objects} == {"Deployment", "Service", "PodDisruptionBudget", "NetworkPolicy"}
    assert sorted(pods_of(objects)) == sorted(PARTS)
    for pod in (each["spec"] for each in pods_of(objects).values()):
        (container,) = pod["containers"]
        assert container["image"].endswith(f":{version('voicelr')}")
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert pod["enableServiceLinks"] is pod["automountServiceAccountToken"] is False
        referred = {each["name"] for each in container["env"] if "valueFrom" in each}
        assert {"VOICELR_REDIS_URL", "VOICELR_S3_URL", "VOICELR_S3_ACCESS_KEY", "VOICELR_S3_SECRET_KEY"} <= referred


def test_workers_get_no_private_key_or_token():
    for part in ("interactive", "batch"):
        assert not any(word in json.dumps(pods_of(render())[part]) for word in ("tls.key", "callers", "relay"))


def selects(selector, labels):
    wanted = all(labels.get(each["key"]) in each["values"] for each in selector.get("matchExpressions", ()))
    return wanted and selector.get("matchLabels", {}).items() <= labels.items()


def test_network_policies_allow_just_the_connections_that_are_needed():
    objects = render("trial.enabled=true")
    labels = {part: pod["metadata"]["labels"] for part, pod in pods_of(objects).items()} | {"other": {}}
    policies = [each["spec"] for each in objects if each["kind"] == "NetworkPolicy"]

    def lets(pod, direction, side, peer, port):
        own = [p for p in policies if selects(p["podSelector"], labels[pod]) and direction.title() in p["policyTypes"]]
        rules = [r for policy in own for r in policy.get(direction, ()) if port in [p["port"] for p in r["ports"]]]
        peers = [each.get("podSelector") for rule in rules for each in rule.get(side, [{"podSelector": {}}])]
        return not own or any(each is not None and selects(each, labels[peer]) for each in peers)

    ports = {"front": 50051, "calibration": 50051, "batch": 9464, "redis": 6379, "s3": 9000, "other": 443}
    allowed = {
        (source, target)
        for source in labels
        for target, port in ports.items()
        if source != target
        and lets(source, "egress", "to", target, port)
        and lets(target, "ingress", "from", source, port)
    }
    backends = {(part, backend) for part in PARTS for backend in ("redis", "s3")}
    assert allowed == {("other", "front"), ("front", "calibration"), *backends}


def test_monitor_finds_the_metrics_service_and_keda_owns_the_workers_replicas():
    objects = {(each["kind"], each["metadata"]["name"]): each for each in render(*EVERYTHING)}
    monitor = objects["ServiceMonitor", "lab-metrics"]["spec"]["selector"]
    services = [
        name
        for (kind, name), each in objects.items()
        if kind == "Service" and selects(monitor, each["metadata"]["labels"])
    ]
    assert services == ["lab-metrics"]
    assert objects["PrometheusRule", "lab-metrics"]["spec"] == yaml.safe_load(
        (DEPLOY / "chart/monitoring/alerts.yaml").read_text()
    )
    for lane in ("interactive", "batch"):
        assert (
            "replicas"
            not in objects["Deployment", objects["ScaledObject", f"lab-{lane}"]["spec"]["scaleTargetRef"]["name"]][
                "spec"
            ]
        )


def test_compose_file_gives_valid_settings_and_publishes_only_on_loopback(secrets):
    options = ["--file", DEPLOY / "compose/compose.yaml", "--env-file", secrets / "compose.env"]
    services = json.loads(run(program("docker-compose"), *options, "config", "--format", "json"))["services"]
    assert services.keys() == {*PARTS, "redis", "s3", "prometheus", "grafana"}
    for name, service in services.items():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        mounts = {each["target"]: each["source"] for each in service["volumes"] if each["type"] == "bind"}
        assert all((DEPLOY / source).exists() for source in mounts.values())
        if name in PARTS:
            assert service["image"] == f"voicelr:{version('voicelr')}"
            files = [value for key, value in service["environment"].items() if key.endswith("_FILE")]
            assert all(file.startswith(tuple(mounts)) for file in files)
            settings = read_settings(
                {n: v.replace("/secrets", str(secrets)) for n, v in service["environment"].items()}
            )
            check_exposure(settings, settings.listen or "127.0.0.1:0")
            assert name != "front" or relay_credentials(settings).token
