"""What the drawing page can ask for."""

import json
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path

import imageio.v3 as iio

from reprocs_video.commands.common.pages.server import Reply, Request
from reprocs_video.commands.zones.drawing import Drawing
from reprocs_video.frame import Bytes


class ZonesSite:
    folder = files(__package__) / "page"

    def __init__(self, path: Path, scene: Bytes) -> None:
        self._jpeg = iio.imwrite("<bytes>", scene, extension=".jpg", quality=92)
        self.drawing = Drawing(path, (scene.shape[1], scene.shape[0]), self._jpeg)
        self.is_done = False

    def answer(self, request: Request) -> Reply | None:
        match request.method, request.route:
            case "GET", "scene":
                return Reply(HTTPStatus.OK, self._jpeg, "image/jpeg")
            case "GET", "zones":
                return Reply.of_json(self.drawing.load())
            case "POST", "zones":
                shapes, revision = json.loads(request.body), request.query.get("revision", "")
                return Reply.of_json(self.drawing.save(shapes, revision))
            case "POST", "done":
                self.is_done = True
                return Reply()
        return None
