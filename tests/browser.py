"""Drives headless Chromium over its debugging pipe, which opens no port."""

import base64
import json
import os
import select
import subprocess
from contextlib import contextmanager

from tests.tools import PATIENCE, program, wait_until

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]
MODIFIERS = {"Ctrl": 2, "Shift": 8}


class Browser:
    def __init__(self, profile, size=(1440, 800)):
        command = [program("chromium", "to test the page"), *FLAGS, f"--user-data-dir={profile}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            command.append("--no-sandbox")
        self._process = subprocess.Popen(
            # Chromium reads commands from descriptor 3 and answers on 4.
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self._unread, self._calls, self._tab, self._events = b"", 0, {}, []
        self._size = size

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.stdin.close()  # Chromium takes that as the order to quit
        try:
            self._process.wait(10)
        finally:
            self._process.kill()
            self._process.stdout.close()

    def open(self, url):
        self._tab = {}
        target = self._call("Target.createTarget", url="about:blank")
        self._tab = self._call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Network", "Runtime", "Log"):
            self._call(f"{domain}.enable")
        self.resize(*self._size)
        self._call("Page.navigate", url=url)
        self.wait_for("location.protocol !== 'about:' && document.readyState === 'complete'")

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **metrics)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._call("Emulation.setEmulatedMedia", features=features)

    def evaluate(self, script):
        answer = self._call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, script):
        return wait_until(lambda: self.evaluate(script), script)

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).textContent")

    def box(self, selector):
        script = f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()"
        return self.evaluate(script)

    @property
    def scrolls_sideways(self):
        return self.evaluate(
            """[...document.querySelectorAll('*')].some((each) =>
                (each === document.documentElement || getComputedStyle(each).overflowX === 'auto')
                && each.scrollWidth > each.clientWidth)"""
        )

    def click(self, selector, across=0.5, down=0.5, count=1):
        """Press the mouse on an element, at these shares of its width and its height."""
        self.drag(selector, (across, down), count=count)

    def drag(self, selector, *places, count=1):
        """Press at the first place, and let go at the last."""
        with self.dragging(selector, *places, count=count):
            pass

    @contextmanager
    def dragging(self, selector, *places, count=1):
        """Like `drag`, but the button stays down until the block ends."""
        first, *rest = points = self._points(selector, places)
        self._mouse("mousePressed", first, count)
        for point in rest:
            self._mouse("mouseMoved", point, count)
        yield
        self._mouse("mouseReleased", points[-1], count)

    def double_click(self, selector, across=0.5, down=0.5):
        """Both clicks hit the same point of the screen, whatever the first one brings there."""
        (point,) = self._points(selector, [(across, down)])
        for count in (1, 2):
            self._mouse("mousePressed", point, count)
            self._mouse("mouseReleased", point, count)

    def touch(self, selector, *places):
        """Like `drag`, with a finger. One place is a tap."""
        self._call("Emulation.setTouchEmulationEnabled", enabled=True)
        for index, point in enumerate(self._points(selector, places)):
            kind = "touchMove" if index else "touchStart"
            self._call("Input.dispatchTouchEvent", type=kind, touchPoints=[point])
        self._call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def type(self, text):
        self._call("Input.insertText", text=text)

    def press(self, key, *modifiers):
        held = sum(MODIFIERS[name] for name in modifiers)
        for kind in ("keyDown", "keyUp"):
            self._call("Input.dispatchKeyEvent", type=kind, key=key, modifiers=held)

    def screenshot(self):
        return base64.b64decode(self._call("Page.captureScreenshot")["data"])

    @property
    def requests(self):
        return [sent["request"]["url"] for sent in self._seen("Network.requestWillBeSent")]

    @property
    def errors(self):
        logged = [
            each for each in self._seen("Log.entryAdded") if each["entry"]["level"] == "error"
        ]
        return logged + self._seen("Runtime.exceptionThrown")

    def _points(self, selector, places):
        self.evaluate(f"document.querySelector({selector!r}).scrollIntoViewIfNeeded()")
        box = self.box(selector)
        return [
            {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}
            for across, down in places
        ]

    def _mouse(self, kind, point, count):
        self._call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=count, **point)

    def _seen(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def _call(self, method, **params):
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._tab}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._calls:
            self._events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium is stuck"
            chunk = self._process.stdout.read(1 << 20)
            assert chunk, "Chromium has quit"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)
