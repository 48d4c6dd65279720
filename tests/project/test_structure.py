"""The shape of the source: imports point down, and never in a circle."""

import ast
import tomllib
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
# A part imports only from those that stand before it.
ORDER = "core prompts tools nodes graph calibration learning evals training batches api cli".split()  # noqa: SIM905
MODULES = {
    (*package.split(".")[1:], path.stem): ast.parse(path.read_text("utf-8"))
    for package in PACKAGES
    for path in ROOT.joinpath(*package.split(".")[1:]).glob("*.py")
    if path.parent != ROOT or path.stem in ORDER
}


def imports_of(module):
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = (*module[: -node.level], *(node.module.split(".") if node.module else ()))
            for alias in node.names:
                candidates = [(*base, alias.name), (*base, alias.name, "__init__"), base, (*base, "__init__")]
                yield from [each for each in candidates if each in MODULES][:1]


IMPORTS = {module: set(imports_of(module)) for module in MODULES}


def test_imports_point_down():
    upward = [
        (module, used)
        for module, all_used in IMPORTS.items()
        for used in all_used
        if ORDER.index(used[0]) > ORDER.index(module[0])
    ]
    assert len(IMPORTS) > 100 and upward == []


def test_only_training_and_the_commands_use_evals():
    users = {module[0] for module, used in IMPORTS.items() if any(each[0] == "evals" for each in used)}
    assert users == {"evals", "training", "cli"}


def test_no_modules_import_each_other():
    TopologicalSorter(IMPORTS).prepare()


def test_no_packages_of_core_or_tools_import_each_other():
    graph = defaultdict(set)
    for module, used in IMPORTS.items():
        if module[0] in ("core", "tools"):
            graph[module[:2]] |= {each[:2] for each in used} - {module[:2]}
    TopologicalSorter(graph).prepare()
