"""A model's views as one self-contained HTML page, with no script."""

from html import escape
from importlib.resources import files

from multiclust._files import atomic_output
from multiclust._messages import counted
from multiclust._types import Floats, PathLike, TableLike
from multiclust.describe.overview import BACKGROUND, Axis, Crossing, Overview, Panel, Shown
from multiclust.describe.summary import headline, notes_of, printable, title_of
from multiclust.model import Model

MAX_CROSSINGS = 6


def report(model: Model, X: TableLike, path: PathLike | None) -> str | None:
    """See ``Model.report``."""
    overview = Overview(model, X)
    n_rows, sampled = overview.sample.whole.n_rows, overview.sample.assignment.n_rows
    source = f"Sizes count all {n_rows:,} rows" + (
        f"; figures and rules use a sample of {sampled:,}" if sampled < n_rows else ""
    )
    parts = [f"<h1>{_text(headline(model))}</h1>"]
    if overview.panels:
        parts.append(
            f"<p class=aside>{source}. "
            "In each histogram, grey is the whole table and colour is the cluster. "
            "Precision is the share of a rule's rows that are in the cluster; "
            "recall, the share of the cluster that meets it.</p>"
        )
    parts += [_view(panel, n_rows) for panel in overview.panels]
    if overview.hidden_views:
        parts.append(f"<p class=aside>Not shown: {counted(overview.hidden_views, 'more view')}.</p>")
    if crossings := sorted(overview.crossings(), key=lambda crossing: -crossing.overlap)[:MAX_CROSSINGS]:
        parts.append(
            "<section><h2>How the views cross</h2><p class=aside>"
            "Each row shows how one cluster spreads over another view. "
            "Overlap is normalised mutual information: 0 for independent views, "
            "1 for the same grouping.</p>"
            f"<div class=crossings>{''.join(map(_crossing, crossings))}</div></section>"
        )
    parts += [f"<p class=aside>{_text(note)}</p>" for note in notes_of(model)]
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    page = (
        "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>"
        f"<title>{_text(headline(model))}</title><style>{style}</style><main>{''.join(parts)}</main></html>\n"
    )
    if path is None:
        return page
    with atomic_output(path) as stream:
        stream.write(page.encode())
    return None


def _text(text: object) -> str:
    return escape(printable(text))


def _name(axis: Axis) -> str:
    return _text(axis.name).replace("_", "_<wbr>") + (" <small>log</small>" if axis.logarithmic else "")


def _ticks(axis: Axis) -> str:
    return f"<div class=ticks>{''.join(f'<span>{_text(word)}</span>' for _, word in axis.ticks)}</div>"


def _swatch(shown: Shown) -> str:
    return f"<i style='background:{shown.colour}'></i>{_text(shown.cluster.name)}"


def _bars(heights: Floats, colour: str, opacity: float) -> str:
    steps = "".join(f"V{100 - 100 * height:.0f}H{index + 1}" for index, height in enumerate(heights))
    return f"<path d='M0 100{steps}V100z' fill='{colour}' opacity='{opacity}'/>"


def _histogram(axis: Axis, shown: Shown) -> str:
    own = _bars(axis.heights(shown.members), shown.colour, 0.85 if axis.name in shown.columns else 0.25)
    whole = _bars(axis.heights(), BACKGROUND, 0.6)
    return f"<td><svg viewBox='0 0 {axis.bars} 100' preserveAspectRatio=none>{whole}{own}</svg></td>"


def _scatter(panel: Panel) -> str:
    if not panel.pair:
        return ""
    dots = "".join(
        f"<circle cx={5 + 290 * x:.0f} cy={295 - 290 * y:.0f} r=2.4 fill='{c}'/>"
        for x, y, c in zip(*panel.points(), strict=True)
    )
    across, up = (f"{_ticks(axis)}<b>{_name(axis)}</b>" for axis in panel.pair)
    square = f"<svg viewBox='0 0 300 300' fill-opacity=.7>{dots}</svg>"
    return f"<figure><div class=up>{up}</div>{square}<div class=across>{across}</div></figure>"


def _view(panel: Panel, n_rows: int) -> str:
    rows = []
    for shown in panel.clusters:
        facts = f"{shown.size:,} rows, {shown.size / n_rows:.1%}"
        quality = f"precision {shown.rule.precision:.2f}, recall {shown.rule.recall:.2f}"
        if isinstance(stability := shown.cluster.info.get("stability"), int | float):
            quality += f", stability {stability:.2f}"
        about = f"<b>{_swatch(shown)}</b> <small>{facts}</small><br>{_text(shown.rule)}"
        about += f"<br><small>{quality}</small>"
        histograms = "".join(_histogram(axis, shown) for axis in panel.axes)
        rows.append(f"<tr><td class=about>{about}</td>{histograms}</tr>")
    header = "".join(f"<th>{_name(axis)}{_ticks(axis)}</th>" for axis in panel.axes)
    columns = ", ".join(map(_text, panel.columns[:20]))
    if others := list(map(_text, panel.columns[20:])):
        columns = f"<details><summary>{columns} and {len(others)} more</summary>{', '.join(others)}</details>"
    hidden = len(panel.view.clusters) - len(panel.clusters)
    rest = f"<p class=aside>Not shown: {counted(hidden, 'smaller cluster')}.</p>" if hidden else ""
    return (
        f"<section><h2>{_text(title_of(panel.view))}</h2><div class=aside>{columns}</div>"
        f"<div class=view>{_scatter(panel)}"
        f"<table><tr><th class=about></th>{header}</tr>{''.join(rows)}</table></div>{rest}</section>"
    )


def _crossing(crossing: Crossing) -> str:
    first, second = ([*map(_swatch, panel.clusters), "other"] for panel in (crossing.first, crossing.second))
    header = "".join(f"<th><span>{name}</span></th>" for name in second[: crossing.counts.shape[1]])
    rows = []
    for name, counts in zip(first, crossing.counts, strict=False):
        shares = counts / max(1, counts.sum())
        cells = "".join(
            f"<td style='background:rgb(47 109 181/{0.6 * share:.2f})'>{share:.0%}</td>" for share in shares
        )
        rows.append(f"<tr><th>{name}</th>{cells}</tr>")
    title = _text(f"{crossing.first.view.name} by {crossing.second.view.name}")
    title += f" <small>overlap {crossing.overlap:.2f}</small>"
    return f"<table><caption>{title}</caption><tr><th></th>{header}</tr>{''.join(rows)}</table>"
