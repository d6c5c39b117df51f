"""Results that a notebook can draw."""

from collections.abc import Callable
from typing import Any


class Drawn(dict[str, Any]):
    """A plain dict but for `_repr_html_`, which draws the result as it was made. Copies and pickles are plain."""

    __slots__ = ("_repr_html_",)

    def __init__(self, result: dict[str, Any], draw: Callable[[], str]) -> None:
        super().__init__(result)
        self._repr_html_ = draw

    def __reduce__(self) -> tuple[type[dict[str, Any]], tuple[dict[str, Any]]]:
        return dict, (dict(self),)
