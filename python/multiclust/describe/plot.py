"""A model's views as a matplotlib figure."""

from typing import Any

import numpy as np

from multiclust._types import TableLike
from multiclust.describe.overview import BACKGROUND, Axis, Overview, Panel
from multiclust.describe.summary import printable, title_of
from multiclust.model import Model


def plot(model: Model, X: TableLike) -> Any:
    """See ``Model.plot``."""
    try:
        from matplotlib import pyplot
    except ImportError:
        raise ImportError("plot needs matplotlib: install the 'plot' extra, or use report()") from None
    panels = Overview(model, X).panels
    heights = [max(2.8, 1.1 + 0.42 * len(panel.clusters)) for panel in panels] or [1.0]
    # A "$" in a user's name must not start a formula.
    with pyplot.rc_context({"text.parse_math": False, "font.size": 8}):
        figure = pyplot.figure(figsize=(13, sum(heights)), layout="constrained")
        if not panels:
            figure.suptitle("No cluster")
        parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        for part, panel in zip(parts, panels, strict=False):
            _draw(part, panel)
    return figure


def _short(text: str, length: int = 22) -> str:
    return printable(text if len(text) <= length else text[: length - 3] + "...")


def _name(axis: Axis) -> str:
    return _short(axis.name) + (" (log)" if axis.logarithmic else "")


def _label(scale: Any, axis: Axis) -> None:
    scale.set_ticks([place for place, _ in axis.ticks], [_short(word, 10) for _, word in axis.ticks])


def _draw(figure: Any, panel: Panel) -> None:
    """A scatter plot of the best two columns, then for each column a histogram per cluster."""
    figure.suptitle(printable(title_of(panel.view)), fontsize=11, x=0.01, ha="left")
    scatter, *strips = figure.subplots(
        1, 1 + len(panel.axes), width_ratios=[2, *[1] * len(panel.axes)], squeeze=False
    )[0]
    scatter.set_visible(bool(panel.pair))
    if panel.pair:
        x, y, colours = panel.points()
        scatter.scatter(x, y, s=6, c=colours, linewidths=0, alpha=0.75)
        scatter.set(xlabel=_name(panel.pair[0]), ylabel=_name(panel.pair[1]))
        _label(scatter.xaxis, panel.pair[0])
        _label(scatter.yaxis, panel.pair[1])
    bases = np.arange(len(panel.clusters))[::-1]
    for strip, axis in zip(strips, panel.axes, strict=True):
        edges = np.linspace(0, 1, axis.bars + 1)
        for base, shown in zip(bases, panel.clusters, strict=True):
            strip.stairs(
                base + 0.85 * axis.heights(), edges, baseline=base, fill=True, color=BACKGROUND, alpha=0.6
            )
            alpha = 0.85 if axis.name in shown.columns else 0.25
            strip.stairs(
                base + 0.85 * axis.heights(shown.members),
                edges,
                baseline=base,
                fill=True,
                color=shown.colour,
                alpha=alpha,
            )
        strip.set(title=_name(axis), yticks=[], xlim=(0, 1), ylim=(0, len(bases)))
        strip.spines[["top", "right", "left"]].set_visible(False)
        _label(strip.xaxis, axis)
    if strips:
        strips[0].set_yticks(
            bases + 0.4, [f"{_short(s.cluster.name, 16)}\n{s.size:,} rows" for s in panel.clusters]
        )
        strips[0].tick_params(axis="y", length=0)
