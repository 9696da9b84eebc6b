"""The delay and memory of `live`, from an MJPEG camera on 127.0.0.1 to the page's pictures."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from pathlib import Path
from threading import Thread
from urllib.request import urlopen

import click
import cv2
import numpy as np

from benchmarks.tools import COMMAND, markdown, pictures

CLIP = Path(__file__).parents[1] / "sample_clips/courtyard/video.mp4"
RATE = 25
BITS, STRIP_SHARE = 8, 1 / 16  # each picture carries its number in a strip along its top
CASES = {
    "720p": ((1280, 720), []),
    "1080p, overloaded by `--working-size 1920`": ((1920, 1080), ["--working-size", "1920"]),
}
HEADER = "case", "dropped", "median delay", "99th percentile", "most", "memory, half way and end"


def numbered_jpegs(size: tuple[int, int]) -> list[bytes]:
    jpegs = []
    for number, small in zip(range(2**BITS), pictures(CLIP, "bgr24"), strict=False):
        picture = cv2.resize(small, size)
        bits = (number >> np.arange(size[0]) * BITS // size[0]) & 1
        picture[: int(size[1] * STRIP_SHARE)] = 255 * bits[:, None]
        jpegs.append(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes())
    return jpegs


def number_in(panes: bytes) -> int:
    picture = cv2.imdecode(np.frombuffer(panes, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_4)
    step = picture.shape[1] // BITS
    return sum(int(level > 127) << bit for bit, level in enumerate(picture[2, step // 2 :: step]))


@contextmanager
def camera(jpegs: list[bytes], taken: dict[int, float]) -> Iterator[str]:
    """Yield a URL. `taken` gets the moment at which each picture was due, sent or not."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=x")
            self.end_headers()
            began = time.monotonic()
            with suppress(OSError):
                for index in count():
                    number = index % len(jpegs)
                    taken[number] = began + index / RATE
                    time.sleep(max(0, taken[number] - time.monotonic()))
                    head = b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % len(jpegs[number]) + jpegs[number] + b"\r\n")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"


@contextmanager
def live(url: str, options: list[str]) -> Iterator[tuple[str, int]]:
    """Record in short segments, and yield the page's address and the process's id."""
    with tempfile.TemporaryDirectory() as out:
        recording = ["--out", out, "--segment", "10", "--keep", "200MB"]
        command = [*COMMAND, "live", url, "--no-browser", "--json", *recording, *options]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            try:
                found = (re.search(r"page is at (\S+)", line.decode()) for line in run.stderr)
                yield next(filter(None, found))[1], run.pid
            finally:
                run.terminate()
                run.communicate()


def delays(page: str, taken: dict[int, float], seconds: float) -> list[float]:
    found, after, end = [], "0", time.monotonic() + seconds
    while time.monotonic() < end:
        with urlopen(f"{page}picture?after={after}") as response:
            if panes := response.read():
                after = response.headers["Frame"]
                found.append(time.monotonic() - taken[number_in(panes)])
    return found


def counts(page: str) -> np.ndarray:
    with urlopen(page + "status") as response:
        status = json.load(response)
    return np.array([status["dropped"], status["frames"]])


def megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024 / 1e6


def measure(size: tuple[int, int], options: list[str], seconds: float) -> list[str]:
    taken: dict[int, float] = {}
    with camera(numbered_jpegs(size), taken) as url, live(url, options) as (page, pid):
        while b'"learning"' in urlopen(page + "status").read():
            time.sleep(0.5)
        before, seen, memory = counts(page), [], []
        for _ in range(2):
            seen += delays(page, taken, seconds / 2)
            memory.append(f"{megabytes(pid):.0f} MB")
        dropped, separated = counts(page) - before
    spread = [f"{1000 * delay:.0f} ms" for delay in np.percentile(seen, [50, 99, 100])]
    return [f"{dropped / (dropped + separated):.0%}", *spread, ", ".join(memory)]


@click.command()
@click.option("--seconds", default=120.0, show_default=True, help="For each case, once learned.")
def main(seconds: float) -> None:
    rows = [[name, *measure(*case, seconds)] for name, case in CASES.items()]
    click.echo(markdown(HEADER, rows))


if __name__ == "__main__":
    main()
