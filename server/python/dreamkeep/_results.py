"""What the calls give. The fields are those of the command line's JSON."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

Agent = Literal["claude-code", "codex", "opencode", "gemini", "openclaw"]
Depth = Literal["entry", "file", "transcript"]
Mode = Literal["keyword", "hybrid", "deep"]
NoteType = Literal["user", "feedback", "project", "reference"]
Speaker = Literal["user", "assistant", "tool"]
Scope = Literal["project", "global"]
Source = Literal["note", "log", "session", "rules", "doc", "team"]
T = TypeVar("T")


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    weak: bool
    source: Source
    project: str
    scope: Scope
    path: str
    start_line: int
    end_line: int
    date: date
    time: datetime
    title: str
    preview: str
    text: str
    stale: list[str]
    renamed: list[dict[str, str]]
    changed: list[str]
    unmerged_branch: str | None
    superseded_by: str | None
    author: str | None
    agent: Agent | None
    session: str | None
    role: Speaker | None


class Hits(list[Hit]):
    """Best first. While `pending` is above 0, more may turn up."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        super().__init__(read(list[Hit], reply["hits"]))
        self.pending: int = reply["pending"]
        self.mode: Mode = reply["mode"]
        self.notices: list[str] = reply["notices"]


@dataclass(frozen=True)
class Match:
    id: str
    agent: Agent
    session: str
    directory: str
    time: datetime
    role: Speaker
    text: str


class Matches(list[Match]):
    """Newest first. Where it is `truncated`, `cursor` gives the next ones."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        super().__init__(read(list[Match], reply["matches"]))
        self.truncated: bool = reply["truncated"]
        self.cursor: str | None = reply["cursor"]
        self.pending: int = reply["pending"]
        self.notices: list[str] = reply["notices"]


@dataclass(frozen=True)
class Entry:
    id: str
    path: str
    start_line: int
    end_line: int
    revision: str
    text: str
    date: date
    is_conversation: bool
    cursor: str | None
    notices: list[str]


@dataclass(frozen=True)
class Saved:
    id: str
    path: str
    revision: str
    operation: str | None
    similar: list[str]
    notices: list[str]


@dataclass(frozen=True)
class Status:
    project: str
    memory_dir: str
    notes: int
    global_notes: int
    logs: int
    sessions: int
    sessions_by_agent: dict[Agent, int]
    sources: list[str]
    pending: int
    notices: list[str]


@dataclass(frozen=True)
class Quote:
    source: str
    quote: str


@dataclass(frozen=True)
class Change:
    op: Literal["create", "edit", "merge", "retire"]
    path: str
    reason: str
    from_: list[str] = field(default_factory=list)
    evidence: list[Quote] = field(default_factory=list)


@dataclass(frozen=True)
class StaleReference:
    path: str
    reference: str


@dataclass(frozen=True)
class Rejection:
    path: str
    why: str


@dataclass(frozen=True)
class Dream:
    id: str | None
    status: Literal["applied", "unchanged", "held", "dry_run", "not_due", "busy", "running"]
    time: datetime
    reason: str | None
    changes: list[Change]
    stale: list[StaleReference]
    rejected: list[Rejection]
    team: list[Rejection]
    worklist: list[dict[str, Any]]
    model: str | None
    tokens: int
    diff: str | None = None


@dataclass(frozen=True)
class Digest:
    path: str
    entries: int


@dataclass(frozen=True)
class Compaction:
    operation: str | None
    digests: list[Digest]
    sessions: int
    operations: int
    bytes_saved: int
    dry_run: bool
    notices: list[str]


@dataclass(frozen=True)
class Operation:
    id: str
    time: datetime
    kind: str
    paths: list[str]
    undoes: str | None
    undone: bool
    author: str | None


def read(kind: type[T], value: Any) -> T:
    """Makes `kind` of its JSON."""
    if dataclasses.is_dataclass(kind):
        known = [(it, it.name.rstrip("_")) for it in dataclasses.fields(kind)]
        value = kind(**{it.name: read(cast(Any, it.type), value[key]) for it, key in known if key in value})
    elif get_origin(kind) is list:
        value = [read(get_args(kind)[0], item) for item in value]
    elif kind in (date, datetime):
        value = cast(type[date], kind).fromisoformat(value)
    return cast(T, value)
