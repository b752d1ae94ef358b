"""Generate the gRPC code from the protos, or with --check lint them and fail if that code is out of date."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.servers import program

ROOT = Path(__file__).parents[1]
PROTO = ROOT / "proto"


def generate(out: Path) -> None:
    outputs = [f"--{kind}_out={out}" for kind in ("python", "grpc_python")]
    outputs += [f"--{kind}_out=quiet:{out}" for kind in ("mypy", "mypy_grpc")]
    plugins = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", *outputs, *sorted(PROTO.rglob("*.proto"))]
    subprocess.run(command, check=True, env=os.environ | plugins)


def generated(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("voicelr/api/*/*_pb2*.py*")}


if __name__ == "__main__":
    if "--check" in sys.argv:
        subprocess.run([program("buf"), "lint"], check=True, cwd=ROOT)
        with tempfile.TemporaryDirectory() as fresh:
            generate(Path(fresh))
            if generated(Path(fresh)) != generated(PROTO):
                sys.exit("The generated gRPC code is out of date. Run `make proto`.")
    else:
        generate(PROTO)
