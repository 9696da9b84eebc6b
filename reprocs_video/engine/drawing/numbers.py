"""Numbers the tracks that the user gets to see: from 1, in the order of their first blobs."""

from reprocs_video.separation import TRACK_PATIENCE, Blob


class Numbers:
    def __init__(self) -> None:
        self._count = 0
        self._known: dict[tuple[int, int], tuple[int, float]] = {}

    def given(self, blobs: tuple[Blob, ...], scene: int, time: float) -> tuple[Blob, ...]:
        """`blobs` come with their identities, which mean something only within one `scene`."""
        numbered = []
        for blob in blobs:
            if (scene, blob.track) not in self._known:
                self._count += 1
            number, _ = self._known.get((scene, blob.track), (self._count, time))
            self._known[scene, blob.track] = number, time
            numbered.append(blob._replace(track=number))
        self._known = {k: v for k, v in self._known.items() if time - v[1] <= TRACK_PATIENCE}
        return tuple(numbered)
