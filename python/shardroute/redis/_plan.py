"""What to send to which server for a command, and how to make one reply of theirs. Nothing here does I/O."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeAlias

from redis.client import EMPTY_RESPONSE
from redis.exceptions import ResponseError
from redis.utils import str_if_bytes

from .._native import CommandTable, Error, Node, Part, Route, Router, slot
from ._server import Client, Server

Command: TypeAlias = tuple[Sequence[Any], Mapping[str, Any]]
"""The arguments of redis-py's `execute_command`, and the options that say how to parse the reply."""

_SLOTS = 16384
# The order of False and True makes `min` an "and", and `max` an "or".
_COMBINE: dict[str, Callable[[Iterable[Any]], Any]] = {
    "sum": sum,
    "min": min,
    "max": max,
    "logical_and": min,
    "logical_or": max,
}


class RoutingError(Error, ResponseError):
    """A command that the pool cannot run as one server would. Nothing of it was sent."""

    __module__ = "shardroute.redis"

    def __init__(self, message: str, code: str = "unsupported") -> None:
        ResponseError.__init__(self, message)
        self.code = code


class Plan(NamedTuple, Generic[Client]):
    """The commands that one command becomes. `merge` takes their replies, in the same order."""

    sends: list[tuple[Server[Client], Command]]
    merge: Callable[[list[Any]], Any]


class Planner(Generic[Client]):
    """A router with a server for each of its nodes. A call keeps to one, and so sees one topology throughout."""

    def __init__(
        self,
        router: Router,
        servers: Mapping[int, Server[Client]],
        table: CommandTable | None,
        encoder: Any,
    ) -> None:
        self.router = router
        self.is_replaced = False
        self._server_at = servers
        self._table = table
        self._encoder = encoder
        # The router reads a `str` as strict UTF-8, which is redis-py's default too.
        self._needs_no_encoding = str if (encoder.encoding, encoder.encoding_errors) == ("utf-8", "strict") else bytes
        by_name = {server.name: server for server in servers.values()}
        self.servers = [by_name[name] for name in sorted(by_name)]

    def owner(self, key: object) -> Server[Client]:
        return self._server(self._route(("GET", key)).node)

    def decide(self, args: Sequence[Any], options: Mapping[str, Any]) -> Server[Client] | Plan[Client]:
        """The server that takes a command as it is, or else a plan."""
        if EMPTY_RESPONSE in options:
            return Plan([], lambda _: options[EMPTY_RESPONSE])
        route = self._route(args)
        if node := route.node:
            return self._server_at[node.index]
        if route.kind == "split":
            return self._split(args[0], route, options)
        if route.kind == "cursor":
            return self._scan(args, options)
        if route.kind == "any_node" or route.merge == "special":
            problem = "is about one server, and has no key to pick it"
            raise RoutingError(f"{str_if_bytes(args[0]).upper()} {problem}; send it to one of `clients`")
        return Plan([(server, (args, options)) for server in self.servers], partial(_merge, route.merge, []))

    def plan(self, args: Sequence[Any], options: Mapping[str, Any]) -> Plan[Client]:
        decision = self.decide(args, options)
        return Plan([(decision, (args, options))], itemgetter(0)) if isinstance(decision, Server) else decision

    def transaction(self, commands: Iterable[Command]) -> Server[Client]:
        """The one server that has the keys of all these commands."""
        lines = [self._words(args) for args, options in commands if EMPTY_RESPONSE not in options]
        if not lines:
            return self.servers[0]
        try:
            node = self.router.route_transaction(lines, self._table).node
        except Error as error:
            advice = "; if they need not be atomic, use pipeline(transaction=False)" * (error.code == "cross_slot")
            raise RoutingError(f"{error}{advice}", error.code) from None
        if node is None:
            raise RoutingError("the transaction has no key to pick a server; run it on one of `clients`")
        return self._server(node)

    def _server(self, node: Node | None) -> Server[Client]:
        assert node is not None
        return self._server_at[node.index]

    def _words(self, args: Sequence[Any]) -> list[Any]:
        """A command as the server will see it. redis-py joins a name and a subcommand into one argument."""
        words: list[Any] = args[0].split()
        for arg in args[1:]:
            words.append(arg if type(arg) is self._needs_no_encoding else self._encoder.encode(arg))
        return words

    def _route(self, args: Sequence[Any]) -> Route:
        try:
            return self.router.route_command(self._words(args), self._table)
        except Error as error:
            raise RoutingError(str(error), error.code) from None

    def _split(self, name: str, route: Route, options: Mapping[str, Any]) -> Plan[Client]:
        parts = route.parts
        # redis-py's cache would file a part's reply under the keys of the whole.
        options = {option: value for option, value in options.items() if option != "keys"}
        sends: list[tuple[Server[Client], Command]]
        sends = [(self._server(part.node), ([name, *part.args[1:]], options)) for part in parts]
        return Plan(sends, partial(_merge, route.merge, parts))

    def _scan(self, args: Sequence[Any], options: Mapping[str, Any]) -> Plan[Client]:
        """Our cursor holds a server's own cursor, which server that is, and a checksum of the list of servers."""
        name, written, *filters = args
        if not self._encoder.encode(written).isdigit():
            raise RoutingError(f"SCAN got the cursor {written!r}, expected a whole number", "invalid_command")
        count = len(self.servers)
        checksum = slot(" ".join(server.name for server in self.servers))
        position, its_checksum = divmod(int(written), _SLOTS)
        if int(written) and its_checksum != checksum:
            raise RoutingError("SCAN got a cursor for another set of servers; start again from 0", "invalid_command")
        cursor, index = divmod(position, count)

        def merge(replies: list[Any]) -> Any:
            if isinstance(replies[0], ResponseError):
                return replies[0]
            next_cursor, keys = replies[0]
            position = int(next_cursor) * count + index if int(next_cursor) else (index + 1) % count
            return (position * _SLOTS + checksum if position else 0), keys

        return Plan([(self.servers[index], ([name, cursor, *filters], options))], merge)


class Batch(Generic[Client]):
    """Several plans as one list of commands for each server."""

    def __init__(self, plans: list[Plan[Client]]) -> None:
        self._plans = plans
        self.commands: dict[Server[Client], list[Command]] = {}
        for plan in plans:
            for server, command in plan.sends:
                self.commands.setdefault(server, []).append(command)

    def merge(self, outcomes: Mapping[Server[Client], list[Any] | BaseException]) -> list[Any]:
        """The reply to each plan, which may be an error. If a server failed as a whole, that is raised."""
        unread = {}
        for server, outcome in outcomes.items():
            if isinstance(outcome, BaseException):
                raise server.blame(outcome)
            unread[server] = iter([server.blame(each) if isinstance(each, ResponseError) else each for each in outcome])
        return [plan.merge([next(unread[server]) for server, _ in plan.sends]) for plan in self._plans]


def _merge(rule: str, parts: list[Part], replies: list[Any]) -> Any:
    errors = [reply for reply in replies if isinstance(reply, ResponseError)]
    if rule == "one_succeeded" and len(errors) < len(replies):
        return next(reply for reply in replies if not isinstance(reply, ResponseError))
    if errors:
        return errors[0]
    if rule == "key_order":
        merged = [None] * sum(map(len, replies))
        for part, reply in zip(parts, replies, strict=True):
            for position, item in zip(part.positions, reply, strict=True):
                merged[position] = item
        return merged
    are_lists = isinstance(replies[0], list)
    if rule == "concatenate" and are_lists:
        return list(chain.from_iterable(replies))
    if combine := _COMBINE.get(rule):
        return list(map(combine, zip(*replies, strict=True))) if are_lists else combine(replies)
    return replies[0]
