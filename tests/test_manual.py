"""The manual's links lead somewhere, and its reference pages are complete."""

import re

import pytest

import sparknlp_embed
from tests.manual import PAGES, examples_of
from tests.processes import ROOT


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists()
        if anchor:
            titles = re.findall("^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_python_page_has_every_name():
    page = PAGES["python"].read_text()
    assert [name for name in sparknlp_embed.__all__ if not re.search(f"`{name}[`(]", page)] == []


def test_the_benchmarks_have_the_options_that_their_page_names():
    """`make benchmarks` runs the scripts themselves."""
    commands = re.findall(r"(benchmarks/\w+\.py)([^`\n]*)", PAGES["benchmarks"].read_text())
    assert len(commands) > 20
    for script, arguments in commands:
        source = (ROOT / script).read_text()
        assert [o for o in re.findall(r"--[a-z][\w-]+", arguments) if f'"{o}"' not in source] == []


def test_the_job_on_the_commands_page_is_the_real_one():
    (job,) = (code for language, code in examples_of("commands") if language == "python")
    real = (ROOT / "jobs" / "train_embeddings.py").read_text()
    assert [line for line in job.splitlines() if line not in real] == []
