"""The manual's code that needs the frameworks."""

import pytest

from helpers import ROOT
from manual import HEAVY_PAGES, run_page


@pytest.mark.parametrize("page", HEAVY_PAGES, ids=lambda page: page.name)
def test_code_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    run_page(page)
