"""Real libraries, bound with no C++ of our own."""

import gc
import weakref
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from support import FIXTURES, REPOSITORY, python

XML = '<shelf room="hall" row="2"><!--old--><book id="1">Emma</book><book id="2">Dune<note>long</note></book></shelf>'
HNSWLIB = REPOSITORY / "examples" / "hnswlib" / "hnsw.yaml"


@pytest.fixture(scope="module")
def xml(compiled):
    compiled(FIXTURES / "libraries", libraries=["tinyxml2", "leveldb"])
    import libraries

    return libraries


@pytest.fixture(scope="module")
def hnsw_folder(compiled):
    return compiled(HNSWLIB)


@pytest.fixture(scope="module")
def hnsw(hnsw_folder):
    import hnsw

    return hnsw


def parsed(xml):
    document = xml.XMLDocument()
    document.Parse(XML)
    return document


def test_tinyxml2s_visitor_is_overridden(xml):
    class Rebuilder(xml.XMLVisitor):
        def __init__(self):
            super().__init__()
            self.builder = ElementTree.TreeBuilder(insert_comments=True)

        def VisitEnter(self, node, attribute=None):
            if isinstance(node, xml.XMLDocument):
                return super().VisitEnter(node)
            attributes = {}
            while attribute:
                attributes[attribute.Name()], attribute = attribute.Value(), attribute.Next()
            self.builder.start(node.Value(), attributes)
            return True

        def VisitText(self, text):
            self.builder.data(text.Value())
            return True

        def VisitComment(self, comment):
            self.builder.comment(comment.Value())
            return True

        def VisitExit(self, element):
            self.builder.end(element.Value())
            return True

    visitor = Rebuilder()
    assert parsed(xml).Accept(visitor)
    assert ElementTree.tostring(visitor.builder.close(), "unicode") == XML


def test_tinyxml2s_nodes_cannot_be_misused(xml):
    class Keeper(xml.XMLVisitor):
        def VisitExit(self, element):
            with pytest.raises(TypeError, match="read-only"):
                element.SetName("other")
            self.last = element
            return True

    document, keeper = parsed(xml), Keeper()
    document.Accept(keeper)
    shelf = document.FirstChildElement()
    book = shelf.FirstChildElement().NextSiblingElement()
    shelf.DeleteChildren()
    for gone in (keeper.last, book):
        with pytest.raises(ReferenceError):
            gone.Value()
    with pytest.raises(ValueError, match="MISMATCHED"):
        xml.XMLDocument().Parse("<a></b>")


def test_a_visitor_cannot_delete_the_nodes_that_it_is_visiting(xml):
    class Deleter(xml.XMLVisitor):
        def VisitText(self, text):
            document.DeleteChildren()

    document = parsed(xml)
    with pytest.raises(RuntimeError, match="lending its parts"):
        document.Accept(Deleter())


def test_leveldbs_comparator_is_overridden(xml, tmp_path):
    level, asked = xml.level, set()

    class Numeric(level.Comparator):
        def Compare(self, a, b):
            return int(a) - int(b)

        def Name(self):
            return "".join(["by", "-number"])

        def FindShortestSeparator(self, start, limit):
            asked.add("separator")
            return start

        def FindShortSuccessor(self, key):
            asked.add("successor")
            return key

    options = level.Options()
    options.create_if_missing, options.comparator = True, Numeric()
    comparator = weakref.ref(options.comparator)
    db = level.DB.Open(options, tmp_path / "db")
    options.comparator = Numeric()
    del options
    numbers = np.random.default_rng(0).permutation(300)
    for number in numbers:
        db.Put(b"%d" % number, b"x" * 100)
    db.CompactRange()  # LevelDB's own thread compares the keys.
    keys, iterator = [], db.NewIterator()
    iterator.SeekToFirst()
    while iterator.Valid():
        keys.append(int(iterator.key()))
        iterator.Next()
    assert (keys, asked, db.Get(b"007")) == (sorted(numbers), {"separator", "successor"}, b"x" * 100)
    with pytest.raises(KeyError, match="NotFound"):
        db.Get(b"300")
    del db, iterator
    gc.collect()
    assert comparator() is None
    with pytest.raises(level.DatabaseError, match="by-number"):
        level.DB.Open(level.Options(), tmp_path / "db")


@pytest.mark.parametrize("as_given", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("space", ["L2Space", "InnerProductSpace"])
def test_hnswlib_agrees_with_brute_force(hnsw, space, as_given):
    random = np.random.default_rng(0)
    vectors, queries = (random.standard_normal((count, 16), np.float32) for count in (500, 20))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    index = hnsw.Index(getattr(hnsw, space)(16), capacity=500)
    index.add(as_given(vectors), as_given(np.arange(500) + 1000))
    index.ef = 500
    labels, distances = index.search(as_given(np.asfortranarray(queries)), k=5)

    exact = ((queries[:, None] - vectors) ** 2).sum(-1) if space == "L2Space" else 1 - queries @ vectors.T
    np.testing.assert_array_equal(labels, exact.argsort()[:, :5] + 1000)
    np.testing.assert_allclose(distances, np.sort(exact)[:, :5], atol=1e-4)
    np.testing.assert_array_equal(index[1003], vectors[3])


def test_hnswlib_checks_the_width_of_vectors(hnsw):
    with pytest.raises(ValueError, match="its size dim is 3"):
        hnsw.Index(hnsw.L2Space(2), capacity=1).search(np.ones((1, 3), np.float32))


def test_the_hnswlib_example_runs_its_docs(hnsw_folder):
    assert "5 passed" in python("-m", "doctest", "-v", "docs/hnsw.md", cwd=hnsw_folder).stdout
    assert "py::" not in HNSWLIB.read_text()
