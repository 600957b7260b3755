"""The docs do what they say."""

import json
import re

import pytest

import sparknlp_embed
from tests.processes import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def output_of_the_examples(page, folder):
    blocks = re.findall("```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return run("bash", "-euc", "".join(blocks), cwd=folder).stdout


@pytest.mark.cluster
def test_a_log_of_events_becomes_a_table_of_neighbours(tmp_path):
    output = output_of_the_examples("recommendations.md", tmp_path)
    assert float(re.search(r"^blend .* (\S+) +\S+$", output, re.MULTILINE)[1]) > 0.35
    shown = re.findall(r"A7-3 +(\S+)", output)
    assert len(shown) == 10 and all(re.fullmatch("A7-[1-9][0-9]?", item) for item in shown)


@pytest.mark.cluster
def test_the_tutorial_runs_and_so_does_its_line_for_cron(tmp_path):
    output = output_of_the_examples("tutorial.md", tmp_path)
    assert float(re.search(r"^accuracy +(\S+)", output, re.MULTILINE)[1]) > 0.8
    line = (tmp_path / "nightly.cron").read_text().split(maxsplit=5)[5]
    assert run("env", "-i", "PATH=/usr/bin:/bin", "sh", "-c", line).stdout == ""
    night = json.loads((tmp_path / "store" / "last_run.json").read_text())
    assert [night[key] for key in ("outcome", "version", "documents")] == ["unchanged", 2, 5500]


@pytest.mark.cluster
def test_the_pipeline_of_the_spark_ml_page_runs(tmp_path):
    page = (ROOT / "docs" / "spark-ml.md").read_text()
    (tmp_path / "job.py").write_text("".join(re.findall("```python\n(.*?)```", page, re.DOTALL)))
    local = ["--master", "local[2]", "--conf", "spark.ui.enabled=false"]
    assert run("spark-submit", *local, "job.py", cwd=tmp_path).stdout.count("delivery|") == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall("^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_python_page_has_every_name():
    page = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in sparknlp_embed.__all__ if not re.search(f"`{name}[`(]", page)] == []
