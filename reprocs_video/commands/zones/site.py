"""Answers the drawing page's requests."""

import json
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path

from reprocs_video.commands.common.pages.server import Reply, Request
from reprocs_video.commands.zones.drawing import Drawing, as_jpeg
from reprocs_video.commands.zones.entries import parse_page_shapes
from reprocs_video.frame import Bytes


class ZonesSite:
    folder = files(__package__) / "page"

    def __init__(self, path: Path, scene: Bytes) -> None:
        self._jpeg = as_jpeg(scene)
        self.drawing = Drawing(path, scene)
        self.is_done = False

    def answer(self, request: Request) -> Reply | None:
        match request.method, request.route:
            case "GET", "scene":
                return Reply(HTTPStatus.OK, self._jpeg, "image/jpeg")
            case "GET", "zones":
                return Reply.of_json(self.drawing.load())
            case "POST", "zones":
                shapes = parse_page_shapes(json.loads(request.body))
                revision = request.query.get("revision", "")
                return Reply.of_json(self.drawing.save(shapes, revision))
            case "POST", "done":
                self.is_done = True
                return Reply()
        return None
