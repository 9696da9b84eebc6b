import re
from pathlib import Path

import numpy as np

MANUAL = Path(__file__).parents[2] / "docs" / "papers.md"


def test_the_examples_in_the_manual_work():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert list(np.flatnonzero(names["estimate"].support)) == [*range(10, 17)]
    for basis in "together", "in_turn", "robust":
        assert names["subspace_error"](names[basis], names["truth"]) < 0.2
