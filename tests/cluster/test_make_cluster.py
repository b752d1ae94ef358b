import re
import signal
import subprocess
import sys
from pathlib import Path

from tools.processes import free_port, listens
from voicelr.client import Client


def test_it_serves_until_ctrl_c_and_then_leaves_nothing_running(pair, tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "tools.cluster", tmp_path, f"127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as launcher:
        try:
            said = ""
            while "Ready" not in said and (line := launcher.stdout.readline()):
                said += line
            with Client(f"127.0.0.1:{port}") as client:
                assert client.inspect(pair[0]).sample_rate == 16000
        finally:
            launcher.send_signal(signal.SIGINT)
        assert launcher.wait(120) == 0
    ports = set(re.findall(r"127\.0\.0\.1:(\d+)", said + (tmp_path / "env").read_text()))
    assert len(ports) == 8
    assert not any(listens(int(each)) for each in ports)
