import sys
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from types import GenericAlias
from typing import Any, Generic, Literal, Protocol, Self, TypeAlias, TypedDict, TypeVar, Unpack, final, overload

from .results import (
    Analysis,
    Capacity,
    Diff,
    Explanation,
    FoundTag,
    HealthReport,
    Identification,
    Measure,
    OwnedSpan,
    Plan,
    RedirectKind,
    ReplyMerge,
    RouteKind,
)

__all__ = [
    "Analyzer",
    "CommandTable",
    "Error",
    "Group",
    "Groups",
    "IndexColumn",
    "Node",
    "Part",
    "Redirect",
    "Route",
    "Router",
    "SlotSet",
    "__version__",
    "analyze",
    "capacity",
    "check",
    "diff",
    "identify",
    "parse_redirect",
    "plan",
    "plan_script",
    "run_cli",
    "slot",
    "slot_indexes",
    "slot_many",
]

_Key: TypeAlias = str | bytes | bytearray | memoryview
_Document: TypeAlias = Mapping[str, object]
_State: TypeAlias = Literal["up", "down", "removed"]
# A mapping's key type is invariant, so `dict[str, int]` would not pass for `Mapping[Node | str, float]`.
_Replaced = TypeVar("_Replaced", bound=Node | str)
_Weighted = TypeVar("_Weighted", bound=Node | str)

_K = TypeVar("_K", bound=_Key)
_Argument: TypeAlias = _Key | int | float
_ReadFrom: TypeAlias = Literal["master", "replica", "any"]
_Topology: TypeAlias = Router | _Document
_Column: TypeAlias = _ArrowArray | _ArrowStream
_Paths: TypeAlias = PathLike[str] | PathLike[bytes] | Sequence[PathLike[str]]
_Load: TypeAlias = str | _Paths | _File | _Column | Iterable[_Key | Mapping[str, object]]
_LoadFormat: TypeAlias = Literal["keys", "csv", "tsv", "monitor", "metadump", "rdb"]

class _File(Protocol):
    def read(self, size: int, /) -> str | bytes: ...

class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

class _ChangeKeywords(TypedDict, total=False):
    add: Iterable[str | _Document] | None
    remove: Iterable[Node | str] | None
    replace: Mapping[Any, str] | None
    weights: Mapping[Any, float] | None
    options: _Document | None
    load_format: _LoadFormat | None
    hex: bool
    whole_load: bool
    qps: float | str | None
    reads_per_request: float | str | None
    hit_rate: float | str | None
    db_capacity: float | str | None

class _DiffKeywords(_ChangeKeywords, total=False):
    fail: Iterable[Node | str] | None
    list: bool
    max_moved: float | str | None
    readdressed_keep_data: bool

class _PlanKeywords(_ChangeKeywords, total=False):
    by: Measure | None
    max_memory: int | str | None
    batch: int | None
    bandwidth: int | str | None
    steps: int | None

class _CheckOptions(TypedDict, total=False):
    skip: Sequence[str] | None
    host: str | None

class _CapacityOptions(TypedDict, total=False):
    copies: int | None
    buffer: int | str | None
    overhead: int | str | None
    fork: float | str | None
    shards: int | None

__version__: str

class Error(ValueError):
    """Input that cannot be used."""

    code: str
    """The kind of problem, such as "invalid_topology". It is the same in every language."""

@final
class Node:
    """A server that can own keys. Nodes are immutable and hashable, and compare by value."""

    def __new__(
        cls,
        index: int,
        addr: str,
        name: str | None = None,
        weight: float | None = None,
        replicas: Sequence[str] = (),
        state: _State = "up",
        slots: Sequence[tuple[int, int]] | None = None,
    ) -> Self: ...
    @property
    def index(self) -> int:
        """Its place in `Router.nodes`, which every derived router keeps."""
    @property
    def addr(self) -> str:
        """Its address, as written."""
    @property
    def name(self) -> str | None:
        """Its name, if it has one. In a cluster, the node ID."""
    @property
    def weight(self) -> int | float | None:
        """Its weight as written, if it has one."""
    @property
    def replicas(self) -> tuple[str, ...]:
        """The addresses of its replicas."""
    @property
    def state(self) -> _State:
        """Only a node that is up owns keys."""
    @property
    def slots(self) -> tuple[tuple[int, int], ...] | None:
        """In a slot scheme, its slots as (first, last) ranges, ends inclusive."""
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Router:
    """Places keys as the system in a topology document does. It is immutable, and threads may share it."""

    def __new__(cls, document: _Document) -> Self: ...
    @staticmethod
    def parse(text: _Key, pool: str | None = None, host: str | None = None) -> Router:
        """A router from text in any known format. `pool` picks one of several; `host` fills in an empty host."""
    @staticmethod
    def pools(text: _Key) -> list[str]:
        """The names that `pool` can pick from in such text. There are none in a format that holds one topology."""

    @staticmethod
    def load(
        path: str | bytes | PathLike[str] | PathLike[bytes], pool: str | None = None, host: str | None = None
    ) -> Router:
        """A router from a file in any known format, with the options of `parse`."""
    @staticmethod
    def from_reply(value: object, host: str | None = None) -> Router:
        """A router from a node's reply to `CLUSTER SLOTS`, `SHARDS` or `NODES`. `host` is the host that was asked."""
    @staticmethod
    def from_replies(replies: Iterable[object], host: str | None = None) -> Router:
        """The same from several nodes' replies, merged by config epoch as Redis settles them."""
    def route(self, key: _Key, /) -> Node | None:
        """The node that owns a key, or None if no node does."""
    def route_many(self, keys: Iterable[_Key] | _Column) -> list[Node | None]:
        """The node that owns each key, in order, with None for a key that has no owner."""
    @overload
    def route_indexes(self, keys: _Column, unowned: int | None = None) -> IndexColumn: ...
    @overload
    def route_indexes(self, keys: Iterable[_Key], unowned: int | None = None) -> array[int]:
        """Each key's owner as an index into `nodes`, in an int32 array. A key with none raises, or gets `unowned`."""
    def group(self, keys: Iterable[_K]) -> Groups[_K]:
        """The keys sorted by owner, each with its position, so that replies can be put back in order."""
    def candidates(self, key: _Key, n: int) -> list[Node]:
        """Up to `n` distinct nodes for a key, in fallback order."""
    def slot(self, key: _Key) -> int | None:
        """A key's slot in this router's scheme, or None if the scheme has no slots."""
    def owner(self, slot: int) -> Node | None:
        """The node that owns a slot, or None if no node does."""
    def tag(self, *, slot: int | None = None, node: Node | str | None = None) -> FoundTag:
        """A short hash tag that lands on a slot, or on a node."""
    def route_span(
        self,
        prefix: str,
        first: int | str | None = None,
        last: int | str | None = None,
        *,
        start: _Key | None = None,
        end: _Key | None = None,
    ) -> list[OwnedSpan]:
        """The nodes that a span of a `range` table touches, in order, each with its part of the span."""
    def route_fields(self, fields: Iterable[_Key] | Mapping[str, _Key]) -> Node | None:
        """The owner of a `layered` key whose fields are given apart: in the topology's order, or by name."""
    def route_read(self, key: _Key, read_from: _ReadFrom = "replica", turn: int = 0) -> str | None:
        """The address that takes a read of a key. Count `turn` up, or draw it at random, to spread reads."""
    def route_command(self, args: Iterable[_Argument], table: CommandTable | None = None) -> Route:
        """Where a command goes, given its name and arguments."""
    def route_transaction(self, commands: Iterable[Iterable[_Argument]], table: CommandTable | None = None) -> Route:
        """Where a transaction goes as a whole. `WATCH`, `MULTI` and `EXEC` may be among the commands or left out."""
    def moved(self, redirect: Redirect) -> Router:
        """The router after a redirect. Only `MOVED` changes anything, and it rebuilds nothing."""
    def explain(self, key: _Key) -> Explanation:
        """Each step from a key to its node."""
    def without(self, nodes: Iterable[Node | str]) -> Router:
        """A router for when these nodes are down. They stay listed, and own nothing."""
    def edit(
        self,
        *,
        add: Iterable[str | _Document] | None = None,
        remove: Iterable[Node | str] | None = None,
        replace: Mapping[_Replaced, str] | None = None,
        weights: Mapping[_Weighted, float] | None = None,
        options: _Document | None = None,
    ) -> Router:
        """A router for a changed configuration. Every node keeps its index."""
    @property
    def nodes(self) -> tuple[Node, ...]:
        """Every node, at its index."""
    @property
    def warnings(self) -> list[str]:
        """The traps in this topology."""
    @property
    def fingerprint(self) -> str:
        """A digest of the placement: routers that share it send every key to the same address."""
    def redis_urls(self, db: int | None = None) -> list[str | None]:
        """The URL that a Redis client connects to for each node, or None for a node that is not up."""
    def to_dict(self) -> dict[str, Any]:
        """The topology document, with every option spelt out."""
    def _repr_html_(self) -> str: ...

@final
class Group(Generic[_K]):
    """The keys that one node owns, or that none does."""

    @property
    def node(self) -> Node:
        """Their owner. In `Groups.unowned` it is None."""
    @property
    def keys(self) -> list[_K]:
        """The keys as they were given, in their order."""
    @property
    def positions(self) -> list[int]:
        """Where each was among the keys given."""
    @property
    def slots(self) -> list[int] | None:
        """The slot of each, in a slot scheme."""
    def __class_getitem__(cls, key: Any) -> GenericAlias: ...

@final
class Groups(Generic[_K]):
    """A `Group` for each node that owns any of the keys, by index."""

    @property
    def groups(self) -> list[Group[_K]]:
        """The same as a list."""
    @property
    def unowned(self) -> Group[_K]:
        """The keys that no node owns."""
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Group[_K]: ...
    def __iter__(self) -> Iterator[Group[_K]]: ...
    def __class_getitem__(cls, key: Any) -> GenericAlias: ...

@final
class IndexColumn:
    """A read-only column of int32, which NumPy and Arrow both take without copying."""

    def tolist(self) -> list[int]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> int: ...
    def __iter__(self) -> Iterator[int]: ...
    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...
    if sys.version_info >= (3, 12):
        def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Route:
    """Where a command goes."""

    @property
    def kind(self) -> RouteKind:
        """Which nodes get it."""
    @property
    def node(self) -> Node | None:
        """The node, if it goes to one node."""
    @property
    def addr(self) -> str | None:
        """That node's address."""
    @property
    def slot(self) -> int | None:
        """The slot, if it goes to one node of a slot scheme."""
    @property
    def keys(self) -> list[int]:
        """Which arguments are keys. The command's name is argument 0."""
    @property
    def channels(self) -> list[int]:
        """Which arguments are hashed without being keys, as the channels of sharded pub/sub are."""
    @property
    def read_only(self) -> bool:
        """Whether it only reads, so that a replica may answer it."""
    @property
    def merge(self) -> ReplyMerge:
        """How to make one reply of several."""
    @property
    def parts(self) -> list[Part]:
        """The commands to send in its place, if it is split."""
    def reader(self, read_from: _ReadFrom = "replica", turn: int = 0) -> str | None:
        """Like `addr`, but a command that only reads may go to a replica, as in `Router.route_read`."""

@final
class Part:
    """One of the commands that a split command becomes."""

    @property
    def node(self) -> Node:
        """The node that gets it."""
    @property
    def slot(self) -> int | None:
        """Its slot, in a slot scheme."""
    @property
    def args(self) -> list[bytes]:
        """The whole command, name first."""
    @property
    def positions(self) -> list[int]:
        """For each of its keys, which of the original's keys it is: its place in a reply merged in key order."""

@final
class CommandTable:
    """The commands of Redis and Valkey, and any that servers' own `COMMAND` replies add. It is immutable."""

    def __new__(cls, *replies: object) -> Self: ...
    def keys(self, args: Iterable[_Argument]) -> list[int]:
        """Which arguments are keys, as `COMMAND GETKEYS` finds them. The command's name is argument 0."""

@final
class Redirect:
    """A cluster's reason for not running a command, and what to do next."""

    @property
    def kind(self) -> RedirectKind:
        """Which error it is."""
    @property
    def slot(self) -> int | None:
        """The slot, for `MOVED` and `ASK`."""
    @property
    def addr(self) -> str | None:
        """Where to resend. With none, resend to wherever the router then says."""
    @property
    def host(self) -> str | None:
        """The host of `addr`. Empty means the host that replied, where that was not given."""
    @property
    def port(self) -> int | None:
        """The port that the reply names."""
    @property
    def retry(self) -> bool:
        """Whether resending can help."""
    @property
    def asking(self) -> bool:
        """Whether to send `ASKING` first, on the same connection."""
    @property
    def wait(self) -> bool:
        """Whether to wait a little before resending."""
    @property
    def refresh(self) -> bool:
        """Whether to read the topology again soon."""
    def __eq__(self, other: object, /) -> bool: ...

@final
class SlotSet:
    """An immutable set of Redis Cluster slots, in 2 KB. It has the operators of `frozenset`, and `~` for the rest."""

    def __new__(cls, slots: str | Iterable[int | Sequence[int]] | None = None) -> Self: ...
    @property
    def ranges(self) -> tuple[tuple[int, int], ...]:
        """Its slots as the fewest (first, last) ranges, in order."""
    def isdisjoint(self, other: SlotSet) -> bool: ...
    def __len__(self) -> int: ...
    def __contains__(self, slot: object, /) -> bool: ...
    def __iter__(self) -> Iterator[int]: ...
    def __invert__(self) -> SlotSet: ...
    def __or__(self, other: SlotSet, /) -> SlotSet: ...
    def __and__(self, other: SlotSet, /) -> SlotSet: ...
    def __sub__(self, other: SlotSet, /) -> SlotSet: ...
    def __xor__(self, other: SlotSet, /) -> SlotSet: ...
    def __ror__(self, other: SlotSet, /) -> SlotSet: ...
    def __rand__(self, other: SlotSet, /) -> SlotSet: ...
    def __rsub__(self, other: SlotSet, /) -> SlotSet: ...
    def __rxor__(self, other: SlotSet, /) -> SlotSet: ...
    def __lt__(self, other: SlotSet, /) -> bool: ...
    def __le__(self, other: SlotSet, /) -> bool: ...
    def __gt__(self, other: SlotSet, /) -> bool: ...
    def __ge__(self, other: SlotSet, /) -> bool: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Analyzer:
    """Takes a workload in pieces, in memory that does not grow with it. Analyzers pickle, and merge."""

    def __new__(cls, router: _Topology) -> Self: ...
    def add(self, load: _Load, *, load_format: _LoadFormat | None = None, hex: bool = False) -> None:
        """Counts some more of the workload. After an error, none of it has been counted."""
    def merge(self, other: Analyzer) -> Analyzer:
        """Adds what another has counted against the same topology, and returns this one."""
    def result(self, *, top: int | None = None, whole_load: bool = False) -> Analysis:
        """The analysis of all that has been counted so far. `top` is the length of its lists."""

def slot(key: _Key, /) -> int:
    """The Redis Cluster slot of a key, as `CLUSTER KEYSLOT` gives it."""

def slot_many(keys: Iterable[_Key] | _Column) -> list[int]:
    """The Redis Cluster slot of each key, in order."""

@overload
def slot_indexes(keys: _Column, null: int | None = None) -> IndexColumn: ...
@overload
def slot_indexes(keys: Iterable[_Key], null: int | None = None) -> array[int]:
    """The same in an int32 array. A null in a column raises, or gets `null`."""

def parse_redirect(reply: _Key | BaseException, host: str | None = None) -> Redirect | None:
    """Reads an error reply or redis-py's exception; None if it is no redirect. `host` is the host that replied."""

def check(
    view: object, /, *more: object, fail: Iterable[Node | str] | None = None, **options: Unpack[_CheckOptions]
) -> HealthReport:
    """A cluster's health, from a topology or from one or more nodes' replies, and what `fail` would do to it."""

def identify(
    observed: _Key | Iterable[tuple[_Key, str]] | Mapping[_K, str],
    hint: _Topology | Sequence[str | _Document] | None = None,
    *,
    hex: bool = False,
) -> Identification:
    """Ranks the schemes by how many observations they explain. A hint gives the nodes' order, names and weights."""

def diff(
    before: _Topology,
    after: _Topology | None = None,
    keys: Iterable[_Key] | None = None,
    *,
    load: _Load | None = None,
    **keywords: Unpack[_DiffKeywords],
) -> Diff:
    """What moves between two topologies, or after an edit or a failure. With `keys` or `load`, it counts those."""

def plan(
    before: _Topology,
    after: _Topology | None = None,
    *,
    load: _Load | None = None,
    **keywords: Unpack[_PlanKeywords],
) -> Plan:
    """The smallest set of moves that reaches `after`, makes an edit, or rebalances: by slots, or by a workload."""

def plan_script(plan: Plan | str) -> str:
    """The shell script of `codis-admin` commands that carries a Codis plan out."""

def analyze(
    router: _Topology,
    load: _Load,
    *,
    top: int | None = None,
    whole_load: bool = False,
    load_format: _LoadFormat | None = None,
    hex: bool = False,
) -> Analysis:
    """Load by node, skew, and the keys, tags and slots behind it."""

def capacity(data: int | str, qps: int | str, **options: Unpack[_CapacityOptions]) -> Capacity:
    """How many shards some data and traffic need, and how large, with the working."""

def run_cli(args: Sequence[str]) -> int: ...
