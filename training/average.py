"""Average weights that were refined from one start. Their errors by chance partly cancel."""

import json
from pathlib import Path

import click
import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

from training.__main__ import WEIGHTS


@click.command(context_settings={"show_default": True})
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=WEIGHTS)
def main(paths: tuple[Path, ...], out: Path) -> None:
    """Write the mean of the ONNX files at PATHS."""
    models = [onnx.load(path) for path in paths]
    recipes = [json.loads(model.metadata_props[0].value) for model in models]
    for tensors in zip(*(model.graph.initializer for model in models), strict=True):
        mean = np.mean([to_array(tensor) for tensor in tensors], axis=0)
        tensors[0].CopyFrom(from_array(mean, tensors[0].name))
    onnx.helper.set_model_props(models[0], {"recipe": json.dumps({"mean_of": recipes})})
    onnx.save(models[0], out)


if __name__ == "__main__":
    main()
