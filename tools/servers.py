"""The outside programs that tests and `make cluster` run: from PATH, or else from conda-forge into .tools/."""

import asyncio
import fcntl
import shutil
from pathlib import Path

import rattler

TOOLS = Path(__file__).parents[1] / ".tools"

PACKAGES = {
    "buf": "buf",
    "docker-compose": "docker-compose",
    "etcd": "etcd",
    "gmm-gselect": "kaldi * cpu*",
    "grpcurl": "grpcurl",
    "helm": "kubernetes-helm",
    "kube-apiserver": "kubernetes-server",
    "kubectl": "kubernetes-client",
    "minio": "minio-server",
    "prometheus": "prometheus",
    "redis-server": "redis-server",
}


def program(name: str) -> Path:
    """Where a program is, once it has been installed if need be."""
    if found := shutil.which(name):
        return Path(found)
    prefix = TOOLS / PACKAGES[name].split()[0]
    installed = prefix / "installed"
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{prefix.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not installed.exists():
            asyncio.run(_install(PACKAGES[name], prefix))
            installed.touch()
    return prefix / "bin" / name


async def _install(package: str, prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)
