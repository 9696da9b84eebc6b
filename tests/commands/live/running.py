"""The live command in a process of its own, as a user runs it."""

import json
import re
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.tools import PATIENCE, wait_until


def request(url, method="GET", body=None, **headers):
    """Return the response, with its content as `body`."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=PATIENCE)
    try:
        connection.request(method, url.split(parts.netloc)[1], body, headers=headers)
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        connection.close()


class Live:
    def __init__(self, folder, *arguments, browser=False, **popen):
        self._stdout, self._stderr = folder / "stdout", folder / "stderr"
        command = [sys.executable, "-m", "reprocs_video", "live", "--json", "--lookahead", "2"]
        command += [*map(str, arguments), *([] if browser else ["--no-browser"])]
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self.process = subprocess.Popen(command, **{"stdout": stdout, "stderr": stderr} | popen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def messages(self):
        return self._stderr.read_text()

    @property
    def notices(self):
        return [json.loads(line) for line in self._stdout.read_text().split("\n")[:-1]]

    @property
    def url(self):
        def printed():
            found = re.search(r"page is at (\S+)\n", self.messages)
            assert found or self.process.poll() is None, self.messages
            return found

        return wait_until(printed, "the page's address", patience=4 * PATIENCE)[1]  # may compile

    def status(self):
        return json.loads(request(self.url + "status").body)

    def wait_for(self, state):
        wait_until(lambda: self.status()["state"] == state, f"the state {state}")

    def watch(self, frames):
        enough = self.status()["frames"] + frames
        wait_until(lambda: self.status()["frames"] >= enough, f"{frames} more frames")

    def finish(self):
        return self.process.wait(4 * PATIENCE)

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.finish()


def segments(out):
    return sorted(path for path in out.iterdir() if path.is_dir())
