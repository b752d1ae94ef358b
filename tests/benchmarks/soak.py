"""The chart's pods on loopback, with 32 clients, while processes are killed: python -m tests.benchmarks.soak [MINUTES]

It fails if an accepted job is lost, if any result differs from an undisturbed embedded server's, or if memory grows.
Linux only, since it reads /proc. The voices are synthetic.
"""

import os
import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np

from tests.cluster.conftest import RECIPE, SECONDS, write_voices
from tests.cluster.waiting import until
from tests.deploy.chart import Pods, make_secrets, render
from voicelr.api.v1.batch_pb2 import Batch, CreateBatchRequest
from voicelr.api.v1.corpus_pb2 import Manifest
from voicelr.api.v1.operation_pb2 import GetOperationRequest, ListOperationsRequest
from voicelr.client import Client, RefusedError, Selection
from voicelr.client.inputs import Inputs

CLIENTS = [f"client{number}" for number in range(32)]
KILL_EVERY_S, SETTLE_S, MOST_GROWTH = 8, 300, 0.05
# A restart would hide a leak, so one process of each of these parts is never killed.
SPARED = ("front", "interactive", "batch")
KILLED = ("redis", "s3", "calibration", *(f"{part}-2" for part in SPARED))


class Work:
    """Each request follows from a seed, so that the embedded server can be asked the same afterwards."""

    def __init__(self, folder, voices, client):
        self.folder, self.voices = folder, voices
        self.files = [sorted(folder.glob(f"audio/speaker[23][0-9]-session{n}.wav")) for n in (1, "[23]")]
        self.entries = {side: list(Inputs(client).manifest(voices[side]).entries) for side in ("known", "questioned")}

    def compare(self, client, seed):
        chance = random.Random(seed)
        known, questioned = map(chance.choice, self.files)
        part = Selection(questioned, ranges=[(chance.randrange(50) / 100, SECONDS)])
        try:
            comparison = client.compare(known, part, "lab", one_speaker=True)
        except RefusedError as error:
            return str(error)
        return comparison.name, comparison.log10_lr, comparison.log10_lr_unbounded, comparison.score

    def validate(self, client, seed):
        recipe = self.folder / f"recipe{seed}.toml"
        recipe.write_text(f"{RECIPE}model.relevance = {random.Random(seed).uniform(4, 20)}\n")
        return client.validate(**self.voices | {"system": recipe}).measures

    def start_batch(self, client, seed):
        chance = random.Random(seed)
        sides = {side: Manifest(entries=chance.sample(entries, 12)) for side, entries in self.entries.items()}
        request = CreateBatchRequest(system="lab", request_id=str(seed), **sides)
        return client.call(client.batches.CreateBatch, request)

    def batch(self, client, seed):
        return rows(client, self.start_batch(client, seed))


def rows(client, job):
    return client.rows(client.result(job, Batch)).to_pylist()


def use(work, client, number, stop):
    """Mostly comparisons. Half of the batches are left with nobody waiting, so only the fronts can see them through."""
    chance, answers, left = random.Random(number), [], []
    while not stop.wait(chance.uniform(0, 1)):
        kind = chance.choices(["compare", "batch", "leave", "validate"], [960, 18, 18, 4])[0]
        seed, start = chance.getrandbits(48), time.monotonic()
        if kind == "leave":
            left.append((seed, work.start_batch(client, seed).name))
        else:
            answers.append((kind, seed, getattr(work, kind)(client, seed), time.monotonic() - start))
    return answers, left


def resident_mb(process):
    """Of a process and its children."""
    total = 0
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, TypeError):
            if os.getpgid(int(folder.name)) == process.popen.pid:
                total += int(re.search(r"RssAnon:\s+(\d+)", (folder / "status").read_text())[1])
    return total / 1024


def disturb(pods, seconds):
    """Kill at random, and start again whatever has ended, as a kubelet would."""
    chance, kills, memory, end = random.Random(0), Counter(), defaultdict(list), time.monotonic() + seconds
    while time.monotonic() < end:
        if chance.random() < 1 / KILL_EVERY_S:
            kills[name := chance.choice(KILLED)] += 1
            pods.processes[name].kill()
        time.sleep(1)
        revive(pods)
        for name in SPARED:
            assert pods.processes[name].popen.poll() is None, pods.processes[name].log.read_text()[-3000:]
            memory[name].append(resident_mb(pods.processes[name]))
    return kills, memory


def revive(pods):
    for name in KILLED:
        if pods.processes[name].popen.poll() is not None:
            pods.processes[name].start()


def soak(folder, minutes, stack):
    secrets = make_secrets(folder / "secrets", dict.fromkeys(CLIENTS, "administer"))
    objects = render("trial.enabled=true", "batch.processes=1", *(f"{part}.cacheMb=32" for part in SPARED))
    pods = stack.enter_context(closing(Pods(folder, secrets)))
    for name in (*KILLED, *SPARED):
        pods.start(name.removesuffix("-2"), objects, name).wait_until_ready()
    fronts = [f"127.0.0.1:{pods.ports[name]['grpc']}" for name in ("front", "front-2")]
    clients = [
        stack.enter_context(Client(fronts[n % 2], token=name, ca_file=secrets / "tls/ca.crt", progress=False))
        for n, name in enumerate(CLIENTS)
    ]
    voices, embedded = write_voices(folder), stack.enter_context(Client(home=folder / "home", progress=False))
    for client in (clients[0], embedded):
        client.validate(**voices, name="lab")
    for client in clients:
        client.list_calibrations()
    work, stop, first = Work(folder, voices, embedded), threading.Event(), clients[0]

    with ThreadPoolExecutor(len(clients)) as pool:
        users = [pool.submit(use, work, client, number, stop) for number, client in enumerate(clients)]
        try:
            kills, memory = disturb(pods, 60 * minutes)
            stop.set()
            until(lambda: revive(pods) or all(user.done() for user in users), SETTLE_S)
        except BaseException:
            stop.set()
            stack.close()  # or the clients would wait for their jobs for ever
            raise
    answers, left = ([each for user in users for each in user.result()[part]] for part in (0, 1))
    waits = [seconds for kind, _, _, seconds in answers if kind == "compare"]

    def finished(name):
        revive(pods)
        job = first.call(first.operations.GetOperation, GetOperationRequest(name=name))  # which takes no job over
        return job.done and job

    answers += [("batch", seed, rows(first, until(lambda n=name: finished(n), SETTLE_S)), 0) for seed, name in left]
    jobs = list(first.pages(first.operations.ListOperations, ListOperationsRequest(page_size=1000)))
    failed = [job for job in jobs if job.HasField("error")]
    changed = [(kind, seed) for kind, seed, answer, _ in answers if getattr(work, kind)(embedded, seed) != answer]

    print(f"{minutes:g} minutes, {len(clients)} clients, load average {os.getloadavg()[1]:.1f}")
    print(f"killed: {kills.total()}, {dict(kills)}")
    print(f"answers: {dict(Counter(kind for kind, *_ in answers))}, with {len(left)} batches that nobody waited for")
    print(f"refused comparisons: {sum(isinstance(answer, str) for _, _, answer, _ in answers)}")
    print(f"jobs: {len(jobs)}, failed: {len(failed)}; changed results: {len(changed)} {changed[:5]}")
    print("comparison's seconds (median, 95%, longest):", np.percentile(waits, [50, 95, 100]).round(2))
    grew = []
    for name, samples in memory.items():
        fifths = [round(float(np.median(each))) for each in np.array_split(samples, 5)]
        print(f"{name}, MiB in each fifth of the run: {fifths}")
        grew += [name] * (fifths[4] > (1 + MOST_GROWTH) * fifths[2])
    if failed or changed or grew:
        sys.exit(f"Failed jobs: {failed}. Changed results: {len(changed)}. Memory grew in: {grew}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="voicelr-soak-") as scratch, ExitStack() as resources:
        soak(Path(scratch), float(sys.argv[1]) if sys.argv[1:] else 10, resources)
