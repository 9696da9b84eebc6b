import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_python_examples_run(monkeypatch, capsys, tmp_path):
    shutil.copytree(ROOT / "sample_clips/street", tmp_path / "sample_clips/street")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    names = {}

    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)

    first, second, third = capsys.readouterr().out.splitlines()
    assert first.startswith("4.0 (270, 480) ")
    assert f"# {second}\n" in text
    assert re.fullmatch(r"complete [1-9][\d.]+ m", third)
    assert len(names["detections"]) and names["picture"].shape == (270, 480, 3)
