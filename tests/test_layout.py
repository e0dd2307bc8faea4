"""What import-linter cannot say about the source's layout."""

from collections import Counter
from graphlib import TopologicalSorter

import grimp
import pytest

MOST_MODULES = 20


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("handrail", cache_dir=None)


def test_no_modules_import_each_other_in_a_circle(graph):
    """`effects` is an interpreter: programs start programs, and library calls run callbacks."""
    modules = [module for module in graph.modules if not module.startswith("handrail.effects")]
    order = TopologicalSorter({module: graph.find_modules_directly_imported_by(module) for module in modules})
    assert set(order.static_order()) >= set(modules)


def test_no_folder_hides_a_structure(graph):
    folders = Counter(module if graph.find_children(module) else module.rpartition(".")[0] for module in graph.modules)
    assert [folder for folder, count in folders.items() if count > MOST_MODULES] == ["handrail.effects.programs"]
