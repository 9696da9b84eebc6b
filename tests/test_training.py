"""The drawn examples, and the shipped network on some that it has never seen. Without torch."""

import numpy as np

from reprocs_video.engine.stages.network import _infer
from training.examples import BACKGROUND, NOISE, PICTURE, PREVIOUS, TRUTH, VARIANCES, draw_example
from training.fields import SIDE

UNSEEN = 999


def test_an_example_depends_on_its_seed_alone():
    first, again, other = (draw_example((UNSEEN, index)) for index in (0, 0, 1))

    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_the_shipped_weights_fit_what_the_code_draws():
    examples = [draw_example((UNSEEN, index)) for index in range(80)]
    inputs = ((e[PICTURE], e[BACKGROUND], e[PREVIOUS], VARIANCES[e[NOISE]]) for e in examples)

    found = np.array([_infer(planes, np.s_[0:SIDE, 0:SIDE])[0] > 0 for planes in inputs])

    truth = np.array([example[TRUTH][0] > 127 for example in examples])
    # The examples are hard on purpose: the paper's threshold scores 0.49 on these.
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) >= 0.8
