"""A model as a short text, and as HTML for a notebook."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from multiclust._messages import counted
from multiclust.describe.extent import Phrases
from multiclust.model import Model, View

MAX_VIEWS = 8
MAX_CLUSTERS = 12
#: Characters for one cluster's description.
WIDTH = 150


class Section(NamedTuple):
    """One view: a title, a table whose first row is its header, and what was left unshown."""

    title: str
    rows: list[list[str]]
    rest: str


def printable(text: object) -> str:
    """Names from a file must not move a terminal's cursor."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text)[:400])


def headline(model: Model) -> str:
    """The method, the table and what was found."""
    info = model.info
    method = f"{info['method']} model" if "method" in info else "Model"
    rows = f"{counted(info['n_rows'], 'row')} by " if isinstance(info.get("n_rows"), int) else ""
    found = f"{counted(len(model.views), 'view')}, {counted(len(model.clusters), 'cluster')}"
    agreement = info.get("agreement")
    approximate = (
        f"; agrees with the method on {agreement:.1%}"
        if isinstance(agreement, float) and agreement < 1
        else ""
    )
    table = rows + counted(len(model.columns), "column")
    return f"{method} of {table}: {found if model.clusters else 'no cluster'}{approximate}"


def title_of(view: View) -> str:
    """The view's name, size and kind."""
    rule = (
        "regions"
        if view.assignment == "region"
        else "nearest centre" + (", with noise" if view.bounded else "")
    )
    facts = [counted(len(view.clusters), "cluster"), str(view.info.get("kind", rule))]
    if isinstance(bits := view.info.get("bits"), int | float):
        facts.append(f"saves {bits:,.0f} bits")
    return f"{view.name}: {', '.join(facts)}"


def _shortened(phrases: list[str]) -> str:
    count = 1
    while count < len(phrases) and len(", ".join(phrases[: count + 1])) <= WIDTH:
        count += 1
    return ", ".join(phrases[:count]) + (f" and {len(phrases) - count} more" if count < len(phrases) else "")


def _share(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, int | float) else ""


def _sections(model: Model) -> Iterator[Section]:
    views = [view for view in model.views if view.clusters][:MAX_VIEWS]
    phrases, n_rows = Phrases(model), model.info.get("n_rows")
    for view in views:
        shown = view.clusters[: MAX_CLUSTERS if len(views) <= 6 else MAX_CLUSTERS // 2]
        share = [
            c.size / n_rows if c.size is not None and isinstance(n_rows, int) and n_rows else None
            for c in shown
        ]
        columns = {
            "label": [str(label) for label in range(len(shown))],
            "name": [c.name if c.name != f"cluster_{label}" else "" for label, c in enumerate(shown)],
            "rows": ["" if c.size is None else f"{c.size:,}" for c in shown],
            "share": ["" if value is None else f"{value:.1%}" for value in share],
            **{key: [_share(c.info.get(key)) for c in shown] for key in ("stability", "precision", "recall")},
            "where": [_shortened(phrases.of(view, cluster)) or "-" for cluster in shown],
        }
        table = [[header, *map(printable, cells)] for header, cells in columns.items() if any(cells)]
        hidden = len(view.clusters) - len(shown)
        rest = f"and {counted(hidden, 'more cluster')}" if hidden else ""
        yield Section(printable(title_of(view)), [list(row) for row in zip(*table, strict=True)], rest)


def _footer(model: Model) -> list[str]:
    hidden = sum(bool(view.clusters) for view in model.views) - MAX_VIEWS
    lines = [f"and {counted(hidden, 'more view')}"] if hidden > 0 else []
    return lines + [printable(note) for note in notes_of(model)[:8]]


def notes_of(model: Model) -> list[str]:
    """What the fit left out or decided."""
    notes = model.info.get("notes")
    return list(map(str, notes)) if isinstance(notes, list) else []


def as_text(model: Model) -> str:
    """What ``print(model)`` shows."""
    lines = [printable(headline(model))]
    for title, rows, rest in _sections(model):
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines += ["", title]
        lines += ["  " + "  ".join([*map(str.rjust, row[:-1], widths), row[-1]]) for row in rows]
        lines += [f"  {rest}"] if rest else []
    footer = _footer(model)
    return "\n".join(lines + (["", *footer] if footer else []))


def as_html(model: Model) -> str:
    """What a notebook shows."""

    def row(tag: str, cells: list[str]) -> str:
        front = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells[:-1])
        return f'<tr>{front}<{tag} style="text-align:left">{escape(cells[-1])}</{tag}></tr>'

    parts = [f"<p><b>{escape(printable(headline(model)))}</b></p>"]
    for title, rows, rest in _sections(model):
        body = "".join(row("td", cells) for cells in rows[1:])
        parts.append(
            f"<p>{escape(title)}</p><table><thead>{row('th', rows[0])}</thead><tbody>{body}</tbody></table>"
        )
        parts += [f"<p>{rest}</p>"] if rest else []
    parts += [f"<p><small>{escape(line)}</small></p>" for line in _footer(model)]
    return f"<div>{''.join(parts)}</div>"
