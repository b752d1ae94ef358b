import asyncio
import os
import sys
import traceback
from pathlib import Path

import pytest

from tests.cluster.steps import Held
from tests.cluster.waiting import until
from voicelr.api.v1.calibration_pb2 import ListCalibrationsRequest
from voicelr.client import AsyncClient, NotFoundError


def test_concurrent_calls_give_the_blocking_clients_answers(remote, address, pair):
    async def ask():
        async with AsyncClient(address) as client:
            with pytest.raises(NotFoundError):
                await client.compare(*pair, "absent")
            pages = client.pages(client.calibrations.ListCalibrations, ListCalibrationsRequest(page_size=1))
            answers = await asyncio.gather(
                *(client.compare(*each, remote.name, one_speaker=True) for each in (pair, pair[::-1]))
            )
            return answers, [each async for each in pages]

    answers, calibrations = asyncio.run(ask())
    assert answers == [remote.client.compare(*each, remote.name, one_speaker=True) for each in (pair, pair[::-1])]
    assert calibrations == remote.client.list_calibrations()


def test_it_embeds_a_server_too(embedded, pair, tmp_path):
    async def ask():
        async with AsyncClient(home=tmp_path) as client:
            return await client.inspect(pair[0])

    assert asyncio.run(ask()) == embedded.client.inspect(pair[0])


def test_cancelled_task_stops_following_its_job(remote, address, voices, pair, notes):
    held, folder = Held(notes, 0), Path(notes)
    os.link(pair[1], folder / "hold.wav")
    (folder / "calls.csv").write_text(f"path\n{folder / 'hold.wav'}\n")

    async def cancel():
        async with AsyncClient(address) as client:
            task = asyncio.create_task(client.batch(remote.name, voices["known"], folder / "calls.csv"))
            await asyncio.to_thread(until, held.runs)
            assert following()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            await asyncio.to_thread(until, lambda: not following())

    def following():
        stacks = map(traceback.extract_stack, sys._current_frames().values())
        return any(frame.name == "batch" for stack in stacks for frame in stack)

    asyncio.run(cancel())
