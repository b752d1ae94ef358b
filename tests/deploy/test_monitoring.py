"""The alerts under promtool, and every query of the dashboard and of KEDA in a Prometheus that scrapes the pods."""

import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest
import yaml

from tests.cluster.waiting import until
from tests.deploy.chart import DEPLOY, EVERYTHING, RELEASE, render, run
from tools.processes import Process, fetch, free_port
from tools.servers import program

ALERTS, CASES = DEPLOY / "chart/monitoring/alerts.yaml", Path(__file__).with_name("alerts.yaml")
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]


@pytest.fixture(scope="module")
def ask(pods, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("prometheus"), free_port()
    targets = [f"127.0.0.1:{pods.ports[part]['metrics']}" for part in ("front", "calibration", "interactive", "batch")]
    labels = {"namespace": "voices", "service": f"{RELEASE}-metrics"}  # as the Prometheus Operator adds them
    job = {
        "job_name": "voicelr",
        "scrape_interval": "500ms",
        "static_configs": [{"targets": targets, "labels": labels}],
    }
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job], "rule_files": [str(ALERTS)]}))
    options = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    command, log = [program("prometheus"), *options, f"--web.listen-address=127.0.0.1:{port}"], folder / "log"
    prometheus = Process(command, {}, log, lambda: "ready to receive web requests" in log.read_text())
    try:
        prometheus.wait_until_ready()
        yield lambda query: json.loads(fetch(port, f"/api/v1/query?query={quote(query)}"))["data"]["result"]
    finally:
        prometheus.kill()


@pytest.fixture(scope="module")
def worked(ask, connect, comparison, manifests):
    """Two batches and a comparison after the first scrape, so that every rate has something to show."""
    examiner, audio = connect("examiner"), manifests["known"].parent / "audio"
    examiner.batch("lab", manifests["known"], manifests["questioned"], top=5)
    until(lambda: len(ask("up == 1")) == 4)
    examiner.batch("lab", manifests["known"], manifests["questioned"])
    examiner.compare(audio / "speaker20-session1.wav", audio / "speaker21-session2.wav", "lab", one_speaker=True)


def test_every_panel_shows_numbers_under_its_legends(ask, worked):
    dashboard = json.loads((DEPLOY / "chart/monitoring/dashboard.json").read_text())
    for target in (target for panel in dashboard["panels"] for target in panel["targets"]):
        query = target["expr"].replace("$namespace", "voices").replace("$__rate_interval", "5m")
        series = until(lambda query=query: [each for each in ask(query) if each["value"][1] != "NaN"], 30)
        assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) == series[0]["metric"].keys()
    metric, label = re.findall(r"\w+", dashboard["templating"]["list"][1]["query"])[1:]
    assert ask(metric)[0]["metric"][label] == "voices"


def test_each_scaler_gets_one_number(ask, worked):
    scalers = [each["spec"]["triggers"][0] for each in render(*EVERYTHING) if each["kind"] == "ScaledObject"]
    assert [len(ask(each["metadata"]["query"])) for each in scalers] == [1, 1]


def test_alerts_read_real_metrics_and_are_silent_on_a_sound_cluster(ask, worked):
    for rule in RULES:
        for metric, matchers in re.findall(r"(voicelr_\w+)(?:{(.*?)})?", rule["expr"]):
            exact = ",".join(
                re.findall(r'\w+="\w+"', matchers) + [f'{n}!=""' for n in re.findall(r"(\w+)=~", matchers)]
            )
            until(lambda selector=f"{metric}{{{exact}}}": ask(selector), 30)
        if rule["alert"] != "VoicelrCallsFailing":  # other tests make calls fail
            until(lambda rule=rule: not ask(rule["expr"]), 30)


def test_each_alert_fires_when_it_should_and_not_before():
    if not shutil.which("promtool") and os.environ.get("CI") != "true":
        pytest.skip("promtool is not installed")
    run("promtool", "test", "rules", CASES)
    checks = [check for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["alert_rule_test"]]
    for fires in (True, False):
        assert {each["alertname"] for each in checks if ("exp_alerts" in each) == fires} == {r["alert"] for r in RULES}
