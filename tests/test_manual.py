"""The manual builds, names everything that is public, and loads nothing from other hosts."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import pytest
from lxml import html

import multiclust as mc
from multiclust.estimator import Estimator
from multiclust.methods import all_methods

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The folder of a strict build in which CLIQUE is like a new method: the table of methods lacks it."""
    pytest.importorskip("mkdocstrings", reason="needs the docs extra")
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    def without_clique(markdown, **_):
        return re.sub(r"^\| \[`CLIQUE`\]\(methods/.*\n", "", markdown, flags=re.MULTILINE)

    config = load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path_factory.mktemp("site")))
    config.plugins.events["page_markdown"].insert(0, without_clique)
    build(config)
    return Path(config.site_dir)


@cache
def page(path):
    return html.fromstring(path.read_text("utf-8"))


def test_the_table_has_one_row_for_every_method(site):
    names = page(site / "choosing.html").xpath("//article//td[1]//code/text()")
    assert sorted(names) == sorted(all_methods())


def test_the_reference_has_every_exported_name(site):
    anchors = {anchor for path in site.glob("reference/*.html") for anchor in page(path).xpath("//h2/@id")}
    modules = [import_module(f"multiclust.{m.name}") for m in iter_modules(mc.__path__) if m.name[0] != "_"]
    assert [
        (module.__name__, name)
        for module in [mc, *modules]
        for name in getattr(module, "__all__", [])
        if not {f"{module.__name__}.{name}", f"multiclust.{name}"} & anchors
        and module.__name__ != "multiclust.cli"
    ] == []


def test_the_reference_shows_each_methods_parameters(site):
    for name, method in all_methods().items():
        family = ".".join(method.__module__.split(".")[:2])
        heading = page(site / f"reference/{family}.html").get_element_by_id(f"{family}.{name}")
        signature = heading.getnext().text_content()
        own = method().get_params().keys() - Estimator().get_params().keys()
        assert own <= set(re.findall(r"(\w+)=", signature)), name


def test_nothing_is_loaded_from_another_host(site):
    loaded = [url for path in site.rglob("*.html") for url in page(path).xpath("//@src | //link/@href")]
    for path in site.rglob("*.css"):
        loaded += re.findall(r"(?:url\(|@import )[\"']?([^\"')]*)", path.read_text("utf-8"))
    assert loaded
    assert [url for url in loaded if re.match(r"(https?:)?//", url)] == []
