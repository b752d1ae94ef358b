"""The chart, installed on a real kube-apiserver in a namespace with the restricted Pod Security level."""

import json
import os
import subprocess
from contextlib import ExitStack

import pytest

from tests.deploy.chart import DEPLOY, EVERYTHING, RELEASE, pods_of, render, run
from tools.processes import Process, free_port, listens
from tools.servers import program

LEVEL = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
OPERATORS = {"ScaledObject": "keda.sh/v1alpha1", "ServiceMonitor": "monitoring.coreos.com/v1"}
OPERATORS["PrometheusRule"] = OPERATORS["ServiceMonitor"]


@pytest.fixture(scope="module")
def environment(secrets, tmp_path_factory):
    """Points kubectl and helm to the server, and to no other."""
    folder, (store, peer, port) = tmp_path_factory.mktemp("kubernetes"), (free_port() for _ in range(3))
    etcd_url, key, config = f"http://127.0.0.1:{store}", secrets / "tls/tls.key", folder / "config"
    token = os.urandom(16).hex()
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(secrets / "tls/ca.crt")}
    sections = {
        "cluster": cluster,
        "user": {"token": token},
        "context": {"cluster": "t", "user": "t", "namespace": "voices"},
    }
    config.write_text(
        json.dumps({"current-context": "t"} | {f"{n}s": [{"name": "t", n: s}] for n, s in sections.items()})
    )
    config.chmod(0o600)
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": str(config)}
    etcd = f"""--data-dir={folder}/etcd --unsafe-no-fsync --listen-client-urls={etcd_url}
        --advertise-client-urls={etcd_url} --listen-peer-urls=http://127.0.0.1:{peer}"""
    server = f"""--etcd-servers={etcd_url} --bind-address=127.0.0.1 --secure-port={port} --advertise-address=127.0.0.1
        --endpoint-reconciler-type=none --tls-cert-file={secrets}/tls/tls.crt --tls-private-key-file={key}
        --token-auth-file={folder}/tokens --authorization-mode=RBAC --service-cluster-ip-range=10.0.0.0/24
        --service-account-issuer=test --service-account-key-file={secrets}/tls/tls.crt
        --service-account-signing-key-file={key}"""

    def answers():
        ask = [program("kubectl"), "get", "--raw", "/readyz"]
        return listens(port) and not subprocess.run(ask, env=environment, capture_output=True).returncode

    with ExitStack() as stack:
        for name, options, ready in (("etcd", etcd, lambda: listens(store)), ("kube-apiserver", server, answers)):
            process = Process([program(name), *options.split()], {}, folder / f"{name}.log", ready)
            stack.callback(process.kill)
            process.wait_until_ready()
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "voices", "labels": LEVEL}}
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
        applied = apply(environment, [namespace, account, *map(definition, OPERATORS)])
        assert not applied.returncode, applied.stderr
        yield environment


def definition(kind):
    """An operator's kind, without its schema, which is not to hand."""
    (group, name), plural = OPERATORS[kind].split("/"), f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": name, "served": True, "storage": True, "schema": schema}]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": versions,
        },
    }


def apply(environment, objects, *options):
    command = [program("kubectl"), "apply", "--server-side", "--validate=strict", "--warnings-as-errors", "-f", "-"]
    command += options
    return subprocess.run(
        command, env=environment, input="\n".join(map(json.dumps, objects)), capture_output=True, text=True
    )


def pod(name, template):
    """As a controller would make it. Only a pod is refused by Pod Security: its owner merely draws a warning."""
    claim = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    spec = template["spec"] | {"volumes": template["spec"]["volumes"] + claim}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def test_chart_installs_and_upgrades_to_every_option(environment):
    for values in ((), EVERYTHING):
        options = [f"--set={value}" for value in values]
        run(program("helm"), "upgrade", "--install", RELEASE, DEPLOY / "chart", *options, env=environment)
    objects = render(*EVERYTHING)
    listed = run(program("kubectl"), "get", ",".join({each["kind"] for each in objects}), "-o", "json", env=environment)
    stored = {(each["kind"], each["metadata"]["name"]) for each in json.loads(listed)["items"]}
    assert stored == {(each["kind"], each["metadata"]["name"]) for each in objects}
    applied = apply(environment, objects, "--force-conflicts")
    assert not applied.returncode, applied.stderr


def test_restricted_level_admits_every_pod_and_would_not_a_looser_one(environment):
    templates = pods_of(render(*EVERYTHING))
    applied = apply(environment, [pod(*each) for each in templates.items()])
    assert (applied.returncode, len(applied.stdout.splitlines())) == (0, 6), applied.stderr
    del templates["front"]["spec"]["securityContext"]["runAsNonRoot"]
    assert 'violates PodSecurity "restricted' in apply(environment, [pod("looser", templates["front"])]).stderr
