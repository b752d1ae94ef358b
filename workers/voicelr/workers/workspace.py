"""Where steps run: the store, with a bounded cache in memory in front of it."""

import hashlib
import io
import threading
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast, get_args

import msgspec
from cachetools import LRUCache

from voicelr.core.errors import DamagedError, NotFoundError, UnusableError
from voicelr.workers import metrics
from voicelr.workers.files import Files
from voicelr.workers.packing import Unpacked, pack, unpack
from voicelr.workers.steps.step import Step
from voicelr.workers.stores.store import Store

T = TypeVar("T")


class _Outcome(msgspec.Struct, omit_defaults=True):
    """A step's output. That a recording is unusable is an output too, so it is found out only once."""

    value: Any = None
    unusable: tuple[str, str] | None = None


class Workspace:
    """Values that come from here are shared between threads, and must not be changed."""

    def __init__(self, store: Store, memory_bytes: int = 256 << 20) -> None:
        self.store = store
        self.files = Files(store)
        self._memory: LRUCache[str, Unpacked] = LRUCache(memory_bytes, getsizeof=lambda entry: entry.size + 1024)
        self._lock = threading.Lock()

    def run(self, step: Step[object]) -> None:
        """See that a step's output is in the store."""
        if not self.store.exists(step.key):
            self._compute(step)

    def get(self, step: Step[T]) -> T:
        """A step's output, computed here and now if it is absent or damaged."""
        try:
            return self.read(step.key, type(step))
        except (NotFoundError, DamagedError):
            return self.recompute(step)

    def recompute(self, step: Step[T]) -> T:
        return cast(T, _value(self._compute(step)))

    def read(self, key: str, step: type[Step[T]]) -> T:
        """The output of a step that is known only by its key. A damaged one is removed, for the job to make again."""
        try:
            return cast(T, _value(self._load(key, _outcome_of(step))))
        except DamagedError:
            self.store.delete(key)
            raise

    def save(self, step: Step[T], value: T) -> None:
        """Keep an output that came about as part of another step's work."""
        self.store.put(step.key, io.BytesIO(pack(_Outcome(value))))

    def pin(self, value: object) -> str:
        """Keep a value for good, under a key that is its content's hash."""
        return self._keep("pinned/", value)

    def hold(self, value: object) -> str:
        """Cache a value that a job has put together, so that its steps can name it by a key."""
        return self._keep("cache/held/", value)

    def load(self, key: str, kind: type[T]) -> T:
        """A value that was pinned or held."""
        return cast(T, self._load(key, kind))

    def _keep(self, folder: str, value: object) -> str:
        content = pack(value)
        key = folder + hashlib.sha256(content).hexdigest()
        with suppress(NotFoundError), self.store.open(key) as file:
            if file.read() == content:
                return key
        self.store.put(key, io.BytesIO(content))
        return key

    def _compute(self, step: Step[object]) -> _Outcome:
        with metrics.STEP_SECONDS.labels(type(step).__name__).time():
            try:
                outcome = _Outcome(step.compute(self))
            except UnusableError as error:
                outcome = _Outcome(unusable=(str(error), error.reason))
        content = pack(outcome)
        self.store.put(step.key, io.BytesIO(content))
        # The caller gets what a later reader will get, so no result depends on what was cached.
        return cast(_Outcome, self._remember(step.key, unpack(io.BytesIO(content), _outcome_of(type(step)))))

    def _load(self, key: str, kind: Any) -> Any:
        with self._lock:
            entry = self._memory.get(key)
        metrics.CACHE_READS.labels("miss" if entry is None else "hit").inc()
        if entry is not None:
            return entry.value
        with self.store.open(key) as file:
            try:
                return self._remember(key, unpack(file, kind))
            except DamagedError as error:
                raise DamagedError(f"The stored object {key} is damaged.") from error

    def _remember(self, key: str, entry: Unpacked) -> Any:
        with self._lock, suppress(ValueError):  # raised for a value that is larger than the whole cache
            self._memory[key] = entry
        return entry.value


def _value(outcome: _Outcome) -> Any:
    if outcome.unusable:
        raise UnusableError(*outcome.unusable)
    return outcome.value


@cache
def _outcome_of(step: Any) -> type:
    """_Outcome, with the type of value that the step declares as `Step[...]`."""
    (output,) = get_args(step.__orig_bases__[0])
    return msgspec.defstruct("Outcome", [("value", output | None, None)], bases=(_Outcome,))
