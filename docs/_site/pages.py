"""MkDocs hooks for the pages that are made from the README and from the package."""

import re
from importlib import import_module
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from multiclust.methods import all_methods

ROOT = Path(__file__).resolve().parents[2]
#: The table on this page lists the public modules.
MODULES = re.findall(r"^\| `(multiclust[\w.]*)` \|", (ROOT / "docs/reference.md").read_text("utf-8"), re.M)
#: Types that are returned but never built by the user, so no module exports them.
RESULTS = {
    "multiclust": [
        "multiclust.assignment.AssignedCluster",
        "multiclust.describe.rules.Rule",
        "multiclust.describe.explain.Explanations",
        "multiclust.describe.explain.Explanation",
    ]
}


def reference_page(name: str) -> str:
    """An entry for each name that a module exports. What the package itself exports stands there alone."""
    module, package = import_module(name), import_module("multiclust")
    names = dict.fromkeys([*module.__all__, *(name for name in all_methods() if name in vars(module))])
    own = [n for n in names if module is package or n not in package.__all__]
    paths = [f"{name}.{n}" for n in sorted(own, key=lambda n: (n[0].islower(), n.lower()))]
    entries = [f"::: {path}" for path in [*paths, *RESULTS.get(name, [])]]
    return "\n\n".join([f"# {name}", module.__doc__ or "", *entries])


def with_every_method(markdown: str) -> str:
    """The page on choosing, whose closing table gains a row for each method that it lacks."""
    rows = [
        f"| [`{name}`][multiclust.{method.__module__.split('.')[1]}.{name}] | | "
        f"| {'yes' if method._takes_given else ''} | | | {(method.__doc__ or '').splitlines()[0]} |"
        for name, method in all_methods().items()
        if f"\n| [`{name}`]" not in markdown
    ]
    return "\n".join([markdown.rstrip(), *rows])


def on_config(config: MkDocsConfig) -> None:
    config.nav[-1]["API reference"] += [{name: f"reference/{name}.md"} for name in MODULES]


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = {
        "index.md": (ROOT / "README.md").read_text("utf-8").replace("](docs/", "]("),
        "changelog.md": (ROOT / "CHANGELOG.md").read_text("utf-8"),
        **{f"reference/{name}.md": reference_page(name) for name in MODULES},
    }
    for path, text in pages.items():
        files.append(File.generated(config, path, content=text))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri == "index.md":
        page.meta["hide"] = ["navigation"]
    if page.file.src_uri == "choosing.md":
        page.meta["hide"] = ["toc"]
        return with_every_method(markdown)
    if page.file.src_uri == "reference.md":
        return re.sub(r"^\| (`(multiclust[\w.]*)`) \|", r"| [\1](reference/\2.md) |", markdown, flags=re.M)
    return markdown


def on_page_content(html: str, **_: object) -> str:
    """Unescapes a bar in code in a table, as GitHub does."""
    return re.sub(r"<td>.*?</td>", lambda cell: cell[0].replace("\\|", "|"), html)
