"""The shapes of shardroute's results.

Generated from the Rust types by `cargo run -p shardroute-typegen`.
"""

# fmt: off
# ruff: noqa: E501

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


class Diff(TypedDict):
    """What a change of topology moves. Every share is from 0 to 1, of all keys."""

    classes: "list[KeyClass]"
    """Where the answer depends on what keys look like, a figure for each class. `moved` is then for the first."""
    failed_over: float
    """The share that a replica takes over, with the data already there."""
    failovers: "list[Flow]"
    """The nodes behind `failed_over`."""
    flows: "list[Flow]"
    """What moves from node to node, largest first. These add up to `moved`."""
    keys: int | None
    """How many keys were counted or sampled."""
    margin: float | None
    """For a sampled diff, how far `moved` may be from the truth, at 95% confidence."""
    method: "Method"
    """How the figures were found."""
    moved: float
    """The share whose owner changes."""
    moved_keys: int | None
    """How many of those move."""
    nodes: "list[NodeShare]"
    """Each address's share before and after."""
    notes: list[str]
    """What else is worth knowing about this change."""
    readdressed: float
    """The share that stays with its named node while the node's address changes. The new host may be empty."""
    readdresses: "list[Flow]"
    """The nodes behind `readdressed`."""


class Explanation(TypedDict):
    """Each step from a key to its node. Positions are decimal text, since JavaScript would round 64-bit numbers."""

    hash: str | None
    """The hash function, by the scheme's own name for it."""
    key: NotRequired[str]
    """The key, if it is text."""
    key_hex: NotRequired[str]
    """The key as hex, if it is not text."""
    node: "NodeInfo | None"
    """The owner, if there is one."""
    point: str | None
    """The point that owns the position, on a ring."""
    position: str | None
    """The hash's value."""
    scheme: str
    """The topology's scheme."""
    slot: int | None
    """The slot, in a slot scheme."""
    steps: "list[Step]"
    """The same in words."""
    tag: str | None
    """The part of the key that is hashed, if that is not all of it."""
    tag_hex: NotRequired[str]
    """The tag as hex, if it is not text."""


Flow = TypedDict("Flow", {
    "from": str | None,  # The address before, or null for no owner.
    "keys": NotRequired[int],  # How many they are, in a counted diff.
    "share": float,  # Their share of all keys.
    "to": str | None,  # The address after, or null for no owner.
})
"""Keys that go from one address to another."""


class KeyClass(TypedDict):
    """The figure for keys of one shape."""

    margin: float
    """How far that may be from the truth, at 95% confidence."""
    moved: float
    """The share of them that moves."""
    name: str
    """Which keys these are."""


Method: TypeAlias = Literal["exact", "sampled", "counted"]
"""How a diff's figures were found."""


class NodeInfo(TypedDict):
    """A server that can own keys."""

    addr: str
    """Its address, as written."""
    index: int
    """Its place in the topology's list, which every derived router keeps."""
    name: str | None
    """Its name, which some schemes hash. In a cluster, the node ID."""
    replicas: list[str]
    """The addresses of its replicas."""
    slots: list[list[int]] | None
    """In a slot scheme, its slots as `[first, last]` ranges, ends inclusive."""
    state: "State"
    """Whether it is serving."""
    weight: float | None
    """Its weight as written. The scheme says what none means."""


class NodeShare(TypedDict):
    """An address's share of all keys, on each side."""

    addr: str
    """The address."""
    after: float
    """Its share after."""
    before: float
    """Its share before."""


State: TypeAlias = Literal["up", "down", "removed"]
"""Whether a node is serving. One that is not stays listed, and owns nothing."""


class Step(TypedDict):
    """One step of an explanation."""

    name: str
    """What is found: `key`, `tag`, `hash`, `slot`, `point`, `node` and so on."""
    text: str
    """What it turns out to be."""


Topology: TypeAlias = dict[str, Any]
"""A topology document."""
