"""Region markers for carm. Without `carm profile` they do nothing.

    import carm

    with carm.region("solve"):
        solve(grid)

    @carm.region("step")    # or @carm.region, which takes the function's name
    def step(grid): ...

SPDX-License-Identifier: MIT
"""

from __future__ import annotations

import ctypes
import functools
import inspect
import sys
from typing import Any, Callable, TypeVar, cast, overload

__all__ = ["Region", "begin", "end", "is_active", "region"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Marker = Callable[[bytes], None]


def _ignore(name: bytes) -> None:
    pass


def _find(symbol: str) -> _Marker:
    if not sys.platform.startswith("linux"):
        return _ignore
    # PyDLL keeps the interpreter's lock, so no other thread runs because of a marker.
    marker = getattr(ctypes.PyDLL(None), symbol, None)
    if marker is None:
        return _ignore
    marker.argtypes = [ctypes.c_char_p]
    marker.restype = None
    return cast(_Marker, marker)


_begin = _find("carm_region_begin")
_end = _find("carm_region_end")


def _encode(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a region's name must be a str, not {type(name).__name__}")
    if "\0" in name:
        raise ValueError("a region's name cannot hold a NUL character; leave it out")
    return name.encode("utf-8", "backslashreplace")


def is_active() -> bool:
    """Whether carm's runtime is in this process."""
    return _begin is not _ignore


def begin(name: str) -> None:
    """Begins a region, which the same thread must end."""
    _begin(_encode(name))


def end(name: str) -> None:
    """Ends the region, which must be the thread's innermost."""
    _end(_encode(name))


class Region:
    """A context manager and a decorator. One object may be used again, and by several threads."""

    def __init__(self, name: str) -> None:
        self._name = _encode(name)

    def __enter__(self) -> None:
        _begin(self._name)

    def __exit__(self, *exception: object) -> None:
        _end(self._name)

    def __call__(self, function: _Function) -> _Function:
        # A call of one of these returns before any of its body has run.
        if (
            inspect.isgeneratorfunction(function)
            or inspect.iscoroutinefunction(function)
            or inspect.isasyncgenfunction(function)
        ):
            raise TypeError(
                f"carm.region cannot decorate the generator or coroutine {function.__name__}; "
                "put 'with carm.region(...)' around the code that runs it"
            )

        @functools.wraps(function)
        def in_region(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        return cast(_Function, in_region)


@overload
def region(name: str) -> Region:
    ...


@overload
def region(name: _Function) -> _Function:
    ...


def region(name: str | _Function) -> Region | _Function:
    """A region with that name; or, as a bare decorator, with the function's."""
    if callable(name):
        decorator = Region(getattr(name, "__qualname__", type(name).__name__))
        return cast(_Function, decorator(name))
    return Region(name)
