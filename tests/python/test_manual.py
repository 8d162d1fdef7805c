"""The manual's code runs, and its links lead somewhere."""

import re
import sys

import pytest

from helpers import ROOT
from manual import HEAVY_PAGES, PAGES, blocks, run_page


@pytest.mark.skipif(sys.platform == "win32", reason="the commands are for a POSIX shell")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page) and page not in HEAVY_PAGES],
    ids=lambda page: page.name,
)
def test_code_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page)


def test_links_and_the_list_of_pages():
    links = {
        page: re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")) for page in PAGES
    }
    assert [
        link for page in PAGES for link in links[page] if not (page.parent / link).exists()
    ] == []
    assert {ROOT / link for link in links[PAGES[0]]} >= set(PAGES[1:])
    assert (ROOT / "docs" / "climb.gif").stat().st_size < 1_000_000
