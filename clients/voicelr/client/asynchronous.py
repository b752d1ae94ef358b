"""The async client: the blocking one's own methods, each awaited in a thread."""

import asyncio
import contextvars
import inspect
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from typing import Any, Self, TypeVar, Unpack

from voicelr.client.client import Client
from voicelr.client.connection import abandoned
from voicelr.client.credentials import Access

T = TypeVar("T")

_AT_ONCE = 64


class AsyncClient:
    """Has every method of Client: `await client.compare(...)`, and `async for` over those that yield.

    Open it with `async with`. A cancelled task stops waiting and retrying; a job that it started goes on.
    """

    def __init__(
        self, server: str | None = None, *, home: str | os.PathLike[str] | None = None, **access: Unpack[Access]
    ) -> None:
        self._open = partial(Client, server, home=home, progress=False, **access)
        self._threads = ThreadPoolExecutor(_AT_ONCE, "voicelr")
        self._client: Client | None = None

    async def __aenter__(self) -> Self:
        self._client = await self._in_thread(self._open)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self._client is None:
            raise AttributeError(f"{name}: open the client with `async with AsyncClient() as client`.")
        member = getattr(self._client, name)
        if not inspect.ismethod(member):
            return member

        async def awaited(*arguments: object, **options: object) -> object:
            return await self._in_thread(partial(member, *arguments, **options))

        async def iterated(*arguments: object, **options: object) -> AsyncIterator[object]:
            items: Iterator[object] = member(*arguments, **options)
            while (item := await self._in_thread(partial(next, items, None))) is not None:
                yield item

        return wraps(member)(iterated if inspect.isgeneratorfunction(member) else awaited)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        context, cancelled = contextvars.copy_context(), threading.Event()
        context.run(abandoned.set, cancelled)
        try:
            return await asyncio.wrap_future(self._threads.submit(context.run, work))
        except asyncio.CancelledError:
            cancelled.set()
            raise
