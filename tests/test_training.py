"""The drawn examples, and the shipped network on some that it has never seen. Without torch."""

import json

import numpy as np

from reprocs_video.engine.stages.network import _session
from training.examples import TRUTH, draw_example, features_of

UNSEEN = 999


def test_an_example_depends_on_its_seed_alone():
    first, again, other = (draw_example((UNSEEN, index)) for index in (0, 0, 1))

    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_the_shipped_weights_fit_what_the_code_draws():
    examples = [draw_example((UNSEEN, index)) for index in range(80)]

    logits = [_session().run(["logits"], {"features": features_of(e)[None]})[0] for e in examples]

    found = np.array(logits)[:, 0, 0] > 0
    truth = np.array([example[TRUTH][0] > 127 for example in examples])
    # The examples are hard on purpose: many subjects are faint, tiny or camouflaged.
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) >= 0.8


def test_the_shipped_weights_carry_their_recipe_and_were_fitted_to_the_end():
    recipe = json.loads(_session().get_modelmeta().custom_metadata_map["recipe"])

    for run in recipe.get("mean_of", [recipe]):
        assert run.keys() >= {"seed", "examples", "steps", "code"}
        assert run["done"] == run["steps"]
