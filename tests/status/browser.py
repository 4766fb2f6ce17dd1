"""Headless Chromium, driven through its DevTools pipe."""

import base64
import contextlib
import itertools
import json
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from typing import Any

from harness import PATIENCE_SECONDS

FLAGS = """
    --headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run --hide-scrollbars
    --disable-background-networking --disable-component-update --disable-sync --disable-quic --no-proxy-server
    --log-level=3 --remote-debugging-pipe
"""
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


class Tab:
    def __init__(self, pipe: socket.socket) -> None:
        self.events: list[Any] = []
        self._pipe = pipe
        self._unread = b""
        self._ids = itertools.count(1)
        self._session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method: str, **params: object) -> Any:
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._pipe.sendall(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != request["id"]:
            self.events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, expression: str) -> Any:
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def text(self, selector: str) -> str:
        """What a reader sees there."""
        return str(self.evaluate(f"document.querySelector({json.dumps(selector)})?.innerText ?? ''"))

    def seen(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event.get("method") == method]

    def emulate(self, width: int, scheme: str) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=600, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot", captureBeyondViewport=True)["data"])

    def _receive(self) -> Any:
        while b"\0" not in self._unread:
            if not (more := self._pipe.recv(1 << 16)):
                raise RuntimeError("Chromium has ended")
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


@contextlib.contextmanager
def chromium() -> Iterator[Tab]:
    ours, theirs = socket.socketpair()
    ours.settimeout(PATIENCE_SECONDS)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # It reads from descriptor 3 and writes to 4, and ends when they close.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4<&0', "sh", *FLAGS.split(), LOOPBACK_ONLY]
        with subprocess.Popen([*command, f"--user-data-dir={profile}"], stdin=theirs.fileno()), ours:
            theirs.close()
            yield Tab(ours)
