"""Choose samples: evenly, or at random where something periodic could hide between even ones."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` of the items, evenly from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[round(place)] for place in places]


def reservoir(items: Iterable[Item], count: int) -> Iterator[tuple[int, Item]]:
    """Yield items with a slot under `count`. The last in each slot are a fair, repeatable draw."""
    rng = np.random.default_rng(0)
    for index, item in enumerate(items):
        if (slot := index if index < count else int(rng.integers(index + 1))) < count:
            yield slot, item
