from array import array
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, TypeVar, final

from .results import Diff, Explanation

__all__ = ["Error", "Node", "Router", "__version__", "diff", "run_cli", "slot", "slot_many"]

_Key: TypeAlias = str | bytes | bytearray | memoryview
_Document: TypeAlias = Mapping[str, object]
_State: TypeAlias = Literal["up", "down", "removed"]
# A mapping's key type is invariant, so `dict[str, int]` would not pass for `Mapping[Node | str, float]`.
_Replaced = TypeVar("_Replaced", bound=Node | str)
_Weighted = TypeVar("_Weighted", bound=Node | str)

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
    def load(
        path: str | bytes | PathLike[str] | PathLike[bytes], pool: str | None = None, host: str | None = None
    ) -> Router:
        """A router from a file in any known format, with the options of `parse`."""
    def route(self, key: _Key, /) -> Node | None:
        """The node that owns a key, or None if no node does."""
    def route_many(self, keys: Iterable[_Key]) -> list[Node | None]:
        """The node that owns each key, in order, with None for a key that has no owner."""
    def route_indexes(self, keys: Iterable[_Key], unowned: int | None = None) -> array[int]:
        """Each key's owner as an index into `nodes`, in an int32 array. A key with none raises, or gets `unowned`."""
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
    def to_dict(self) -> dict[str, Any]:
        """The topology document, with every option spelt out."""

def slot(key: _Key, /) -> int:
    """The Redis Cluster slot of a key, as `CLUSTER KEYSLOT` gives it."""

def slot_many(keys: Iterable[_Key]) -> list[int]:
    """The Redis Cluster slot of each key, in order."""

def diff(before: Router | _Document, after: Router | _Document, keys: Iterable[_Key] | None = None) -> Diff:
    """What moves between two topologies, and from where to where. With `keys`, it is counted on those keys."""

def run_cli(args: Sequence[str]) -> int: ...
