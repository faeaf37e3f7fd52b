"""The errors and the warning that pyrelr raises."""

from collections.abc import Callable, Sequence


class PyrelrError(Exception):
    """Base of every error that pyrelr raises on purpose."""


class InputError(PyrelrError, ValueError):
    """The input has no valid answer, or is past a stated limit. The message names the cause."""


class PyrelrWarning(UserWarning):
    """The answer is valid, but rests on something that the user should know."""


def listed(items: Sequence[object], most: int = 8, text: Callable[[object], str] = str) -> str:
    """Join `items` for a message, and count those past the first `most`."""
    shown = ", ".join(map(text, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
