"""The examples in the README and the docs run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}


def examples(name):
    return re.findall(r"^```python\n(.*?)^```", PAGES[name].read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": __name__}
    for example in examples(name):
        exec(compile(example, name, "exec"), names)


def test_the_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES.values()
        for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    ]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
