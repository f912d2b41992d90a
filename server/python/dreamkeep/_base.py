"""What `Memory` and `SyncMemory` share: where the memory is, and its process."""

import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._binary import find_binary
from ._calls import Call
from ._errors import ClosedError, DreamkeepError
from ._process import Listener, Process
from ._reading import T

StrPath = str | os.PathLike[str]


class Base:
    def __init__(
        self,
        paths: Iterable[StrPath] | StrPath = (),
        *,
        project: StrPath = ".",
        memory_dir: StrPath | None = None,
        env: Mapping[str, str] | None = None,
        binary: StrPath | None = None,
    ) -> None:
        """The memory of the project around `project`. Nothing is started until it is entered or called.

        `paths` are Markdown folders or files to add to the project's sources, `memory_dir` overrides where its notes
        are, and `env` replaces the environment of its process.
        """
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        self._opening: Call[None] = Call("open", {"paths": [_absolute(path) for path in given]}, lambda _: None)
        self._flags = [f"--project={_absolute(project)}"]
        self._flags += [] if memory_dir is None else [f"--memory-dir={_absolute(memory_dir)}"]
        self._env, self._binary = env, binary
        self._lock = threading.Lock()
        self._process: Process | None = None
        self._is_open = self._is_closed = False

    @contextmanager
    def _sending(self, call: Call[Any], listener: Listener) -> Iterator[None]:
        """A call that is left before its end, as by a timeout or Ctrl-C, is cancelled."""
        with self._lock:
            if self._is_closed:
                raise ClosedError("the memory is closed", "open a new one")
            if self._process is None:
                self._process = Process([os.fspath(self._binary or find_binary()), *self._flags, "pipe"], self._env)
                self._finalizer = weakref.finalize(self, self._process.close)
        number = self._process.send(call.name, call.arguments, listener)
        try:
            yield
        finally:
            self._process.drop(number)

    def _close(self) -> None:
        with self._lock:
            self._is_closed = True
        if self._process:
            self._finalizer()


def result_of(call: Call[T], reply: Any) -> T:
    if isinstance(reply, DreamkeepError):
        raise reply
    return call.read(reply)


def _absolute(path: StrPath) -> str:
    return os.path.abspath(os.path.expanduser(path))
