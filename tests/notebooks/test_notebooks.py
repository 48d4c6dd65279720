"""Each notebook is run as it stands, in a kernel whose environment names the scripted endpoint."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support.scripted import click, foresee, last_turn, option, turn

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.fixture
def execute(llm, tmp_path, monkeypatch):
    """Gives what the cells printed, and all else that they showed."""
    (tmp_path / ".env").write_text(f"OPENAI_BASE_URL={llm.base_url}\nWEBUNCERTAINTY_MODEL=scripted\n")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))

    def outputs_of(name):
        notebook = nbformat.read(NOTEBOOKS / name, as_version=4)
        NotebookClient(notebook, startup_timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
        assert (llm.problems, llm.unused) == ([], {})
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        printed = "".join(output.text for output in outputs if output.get("name") == "stdout")
        return printed, [output.data for output in outputs if "data" in output]

    return outputs_of


def test_every_notebook_has_a_test():
    source = Path(__file__).read_text()
    assert [path.name for path in NOTEBOOKS.glob("*.ipynb") if f'execute("{path.name}")' not in source] == []


@pytest.mark.slow
def test_first_run(execute, llm):
    llm.add(turn(option(click("Garden")), option(click("Office"), confidence=0.8), subgoals=["Find the pens"]))
    llm.add(turn(score=2), last_turn("$3", evidence=["Ballpoint pen $3"]))
    printed, shown = execute("1_first_run.ipynb")
    assert "done, 90% confident: $3" in printed
    assert "/departments/Office" in printed
    assert 'click link "Garden" [retry_sibling] N 1, Q 2.0, prior 0.53' in printed
    assert "role=&quot;tree&quot;" in shown[-1]["text/html"]


@pytest.mark.slow
def test_conactu_and_puct(execute):
    printed, shown = execute("2_conactu_and_puct.ipynb")
    branches = [line.partition(", reward")[0].split()[-1] for line in printed.splitlines()]
    assert branches == ["regenerate", "retry_sibling", "backtrack", "penalize"]
    assert ["image/png" in data for data in shown] == [True, True]


@pytest.mark.slow
def test_embedding_with_approval(execute, llm):
    llm.add(turn(option(click("Kitchen")), subgoals=["Buy the kettle"]), turn(option(click("Steel kettle")), score=7))
    llm.add(turn(option(click("Buy now")), score=8), foresee(), last_turn("It cost $29."))
    printed, _ = execute("3_embedding_with_approval.ipynb")
    assert "'product': 'steel-kettle'" in printed
    assert printed.endswith("Orders so far: 0\ndone: It cost $29.\nOrders: ['Steel kettle']\n")
