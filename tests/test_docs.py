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
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)

    for example in examples:
        if "supervision" not in example:
            exec(example, {})

    first, second, third = capsys.readouterr().out.splitlines()
    assert first.startswith("4.0 (270, 480) ")
    assert f"# {second}\n" in text
    assert re.fullmatch(r"complete [1-9][\d.]+ m", third)


def test_the_supervision_example_draws_boxes(monkeypatch):
    pytest.importorskip("supervision", reason="it may install an OpenCV over ours, so is optional")
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n([^`]*import supervision[^`]*)```", text)[1]
    names = {"drawn": []}

    exec(example + "    drawn.append((picture[..., ::-1] != result.image).any())", names)

    assert any(names["drawn"]) and not all(names["drawn"])
