"""The colours of every plot, and the axes that it is drawn on."""

from matplotlib.axes import Axes

from pyrelr.errors import InputError

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "0.45"


def axes_or_new(ax: Axes | None, height: float = 4.8) -> Axes:
    """Return the caller's axes or, given None, those of a new figure."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=(6.4, height), layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, or None; got {type(ax).__name__}.")
    return ax
