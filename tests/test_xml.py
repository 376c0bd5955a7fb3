"""The XML layer, beside lxml."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from multiclust._core import xml


@given(st.text() | st.text("_x0015Ff\0\x1f"))
def test_any_text_is_written_as_xml_and_comes_back(text):
    written = xml.Node("a", text=text, b=text).render()
    root, theirs = xml.parse(written), etree.fromstring(written.encode())
    assert (root.text, root.get("b")) == (theirs.text or "", theirs.get("b"))
    assert (root.restoring().text, root.restoring().get("b")) == (text, text)


def test_a_name_that_only_resembles_an_escape_is_written_as_it_is():
    assert "first_x0020_name" in xml.Node("a", b="first_x0020_name").render()


def test_text_is_gathered_across_comments_references_and_cdata():
    root = xml.parse(
        "<?xml version='1.0'?><!DOCTYPE a SYSTEM 'a.dtd'>"
        "<p:a b='1\n2'>x<!-- -->&lt;&#65;\r\n<![CDATA[&]]></p:a>"
    )
    assert (root.tag, root.text, root.get("b"), root.get("c")) == ("a", "x<A\n&", "1 2", None)


def test_a_run_crosses_as_arrays():
    rows = np.array([[1, -0.0], [math.inf, 1e-9], [0.1, 1e21]])
    run = xml.Node("row", xml.Node("list", text=rows, n=2), repeat=3, key=rows[:, 0])
    root = xml.parse(xml.Node("a", run, xml.Node("row")).render())
    counts, numbers = root.lists("row", "list", "n", 2, [])
    assert counts.tolist() == [1, 1, 1, 0]
    assert numbers.tobytes() == rows.tobytes()
    assert root.column("row", "key", 7).tolist() == [1, math.inf, 0.1, 7]


@pytest.mark.parametrize(
    ("declared", "codec"),
    [
        *((None, codec) for codec in ("utf-8", "utf-8-sig", "utf-16")),
        *(("UTF-16", codec) for codec in ("utf-16", "utf-16-be", "utf-16-le", "utf-8")),
        *((codec, codec) for codec in ("ISO-8859-1", "windows-1252", "UTF-8")),
        ("UTF-8", "utf-16"),
    ],
)
def test_encodings(declared, codec):
    head = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    assert xml.parse(f'{head}<a b="Größe"/>'.encode(codec)).get("b") == "Größe"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "holds no element"),
        ("<a>\n<b>", "cut short inside <b> of line 2"),
        ("<a>\n<b x='1", "line 2.*not closed"),
        ("<a><b>\n</a></b>", "line 2.*</b>.*</a>"),
        ("<a/><b/>", "<b> follows the root"),
        ("id,age\n1,2", "outside any element"),
        ("<a b='1' b='2'/>", "duplicated"),
        ("<a b=”1”/>", "curly quotes"),
        ("<a>&x;</a>", "entity &x;"),
        ("<a b='&x;'/>", "entity"),
        ("<a>&#0;</a>", "character"),
        ('<!DOCTYPE a [<!ENTITY x "y">]><a>&x;</a>', "declares entities"),
        pytest.param("<a>" * 100_000, "more than 256 deep", id="deep"),
        ("<a>é</a>".encode("latin-1"), "not UTF-8 text"),
    ],
)
def test_what_is_not_xml_is_refused(source, message):
    with pytest.raises(ValueError, match=message):
        xml.parse(source)


def test_nothing_is_written_that_is_too_deep_to_read():
    node = xml.Node("a")
    for _ in range(255):
        node = xml.Node("a", node)
    assert xml.parse(node.render()).size == 256
    with pytest.raises(ValueError, match="256 deep"):
        xml.Node("a", node)
