"""Answer the live page's requests."""

from dataclasses import dataclass
from http import HTTPStatus
from importlib.resources import files

from reprocs_video.commands.common.pages.server import Reply, Request
from reprocs_video.commands.live.preview.state import PreviewState
from reprocs_video.settings import Settings


@dataclass(frozen=True)
class PreviewSite:
    preview: PreviewState
    folder = files(__package__) / "page"

    def answer(self, request: Request) -> Reply | None:
        preview, query = self.preview, request.query
        match request.method, request.route:
            case "GET", "status":
                return Reply.of_json(preview.snapshot())
            case "GET", "next-status":
                return Reply.of_json(preview.next_snapshot())
            case "GET", "picture":
                return self._picture(max(0, int(query.get("after", 0))))
            case "POST", "sensitivity":
                checked = Settings(sensitivity=float(query.get("value", "")))
                preview.readout.sensitivity = checked.sensitivity
                return Reply()
            case "POST", "relearn" if preview.readout.can_relearn:
                preview.readout.relearning = "asked"
                return Reply()
        return None

    def _picture(self, after: int) -> Reply:
        """The page asks for each picture in turn, so a slow browser builds up no delay."""
        if picture := self.preview.picture(after, timeout=2):
            return Reply(HTTPStatus.OK, picture[1], "image/jpeg", {"Frame": str(picture[0])})
        return Reply()
