import re
import shutil
from dataclasses import fields
from pathlib import Path

import click
import pytest

from reprocs_video.cli import main
from reprocs_video.results import batch_table
from reprocs_video.results.outputs import CHOICES
from reprocs_video.results.summary import StoredInput, Summary, Timings
from reprocs_video.results.tables import ROW_TYPES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_option_is_named():
    context = click.Context(main)
    commands = [main.get_command(context, name) for name in main.list_commands(context)]
    spellings = [
        param.opts + param.secondary_opts
        for command in commands
        for param in command.params
        if isinstance(param, click.Option)
    ]
    named = set(re.findall(r"--[a-z-]+", MANUAL))

    assert [options for options in spellings if named.isdisjoint(options)] == []


def test_every_output_column_and_field_is_named():
    names = {*CHOICES, *batch_table.COLUMNS}
    names |= {column for row_type in ROW_TYPES.values() for column in row_type._fields}
    names |= {field.name for record in (Summary, StoredInput, Timings) for field in fields(record)}

    assert {name for name in names if f"`{name}`" not in MANUAL} == set()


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
