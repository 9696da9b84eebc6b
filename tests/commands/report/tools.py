"""Read a report, and alter results."""

import base64
import json
import re
import shutil
from html.parser import HTMLParser

import imageio.v3 as iio
import numpy as np

from tests import staging


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def pictures(self, alt):
        sources = [a["src"] for tag, a in self.tags if tag == "img" and a["alt"].startswith(alt)]
        return [iio.imread(base64.b64decode(source.split(",")[1])) for source in sources]

    def links(self):
        return [attributes["href"] for tag, attributes in self.tags if tag == "a"]

    def plot(self, name):
        """The height, in percent, of each column of the first path of this class."""
        path = next(a["d"] for tag, a in self.tags if tag == "path" and a["class"] == name)
        steps = re.findall(r"V([\d.]+)h(\d+)", path)
        return np.concatenate([np.full(int(width), 100 - float(y)) for y, width in steps])

    def watch_links(self):
        return [a["href"] for tag, a in self.tags if a.get("class") == "watch"]


def edit_summary(folder, **changes):
    path = folder / "summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def keep_outputs(folder, *names):
    """Leave a result as if only these files had been asked for."""
    for path in folder.iterdir():
        if path.name not in (*names, "summary.json"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    settings = staging.read_summary(folder)["settings"] | {"outputs": []}
    edit_summary(folder, files=names, settings=settings)


def is_box(pixels):
    return np.abs(pixels.astype(int) - staging.COLOUR).max(axis=-1) < 45


def keep_rows(path, choose):
    """Keep the header, and `choose(rows)`."""
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, *choose(rows)]))
