"""The examples in the README and the docs run and print what they show, and links lead somewhere."""

import re
import shlex
import warnings
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest

import multiclust as mc
from multiclust.cli import main
from multiclust.methods import all_methods
from tests.shared import shared

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
TUTORIAL = "docs/tutorial.md"
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


def wording(output):
    """The words of an output. Its numbers may move a little with any change to a method."""
    return re.sub(r"\b\d[\d,.]*", "0", output).split()


def run_examples(page, capsys):
    """Run a page's Python, compare what it prints with the text block below, and give its variables."""
    names = {"__name__": __name__}
    with warnings.catch_warnings():
        for code, shown in EXAMPLE.findall(PAGES[page]):
            exec(compile(code, page, "exec"), names)
            printed = capsys.readouterr().out
            if shown:
                assert SequenceMatcher(None, wording(shown), wording(printed)).ratio() > 0.6, printed
    return names


def run_commands(page):
    for command in re.findall(r"^multiclust (.*)", "".join(PAGES[page].split("```")[1::2]), re.MULTILINE):
        with pytest.raises(SystemExit) as done:
            main(shlex.split(command, comments=True))
        assert done.value.code == 0, command


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(PAGES[page]) and page != TUTORIAL])
def test_the_examples_run(page, capsys):
    run_examples(page, capsys)


def test_the_readmes_commands_run():
    pyarrow.csv.write_csv(mc.datasets.demo_table(1000), "customers.csv")
    pyarrow.parquet.write_table(mc.datasets.demo_table(50), "new.parquet")
    run_commands("README.md")
    assert "view_1" in mc.read_table("scored.csv").column_names


def test_the_tutorial_finds_what_it_says(capsys):
    Path("AirQualityUCI.csv").symlink_to(shared("real/AirQualityUCI.csv"))
    names = run_examples(TUTORIAL, capsys)
    past, model, other = names["past"], names["model"], names["other"]
    assert [view.info["kind"] for view in model.views] == ["gradient", "gradient"]
    assert min(cluster.info["stability"] for cluster in model.clusters) > 0.9
    for column, labels in zip(["C6H6(GT)", "T", "RH"], [*model.labels(past).T, other.labels_], strict=True):
        values = past[column].to_numpy()
        known = values != -200
        assert set(labels[known]) == {0, 1}
        assert abs(np.corrcoef(values[known], labels[known])[0, 1]) > 0.5, column
    assert mc.metrics.labelings_matrix(other.labels_, model.labels(past)).max() < 0.15
    run_commands(TUTORIAL)
    assert mc.read_table("scored.csv").column_names == [*past.column_names, "view_1", "view_2"]


def test_the_table_of_methods_agrees_with_the_code():
    """The manual adds the rows that the page lacks, so a new method needs none."""
    rows = re.findall(r"^\| \[`(\w+)`\]\((.*?)\) \|(.*)", PAGES["docs/choosing.md"], re.MULTILINE)
    assert rows
    for name, page, cells in rows:
        method = all_methods()[name]
        _, _, given, _, wraps, *_ = (cell.strip() == "yes" for cell in cells.split("|"))
        assert given == method._takes_given, name
        assert wraps == bool({"clusterer", "candidates"} & method().get_params().keys()), name
        assert name in PAGES[f"docs/{page}"]


def test_the_links_lead_somewhere():
    links = [(page, link) for page, text in PAGES.items() for link in re.findall(r"\]\(([\w./-]+)[#)]", text)]
    assert [(page, link) for page, link in links if not ((ROOT / page).parent / link).exists()] == []
