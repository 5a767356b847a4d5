"""Runs the manual's PyTorch lines on models from `lockstep train`, and compares the predictions.

Usage: pytorch_agrees.py LOCKSTEP
"""

import importlib
import io
import subprocess
import sys
import tempfile
from typing import Any

from pages import DOCS, blocks


def main() -> None:
    command = sys.argv[1]
    np = importlib.import_module("numpy")
    lines: dict[str, Any] = {}
    exec(blocks(DOCS / "train-command.md", "python")[0].text, lines)

    x = np.random.default_rng(0).normal(5, 3, size=(300, 6)).astype("float32")
    for y in (x[:, :3].argmax(axis=1), 10 * x[:, :2] - x[:, 2:4]):
        with tempfile.TemporaryDirectory() as folder:
            model = f"{folder}/model.safetensors"
            np.save(f"{folder}/x.npy", x)
            np.save(f"{folder}/y.npy", y)
            train = [command, "train", folder, "--hidden", "16,8", "--lr", "0.02", "--out", model]
            subprocess.run(train, check=True)
            predict = [command, "predict", model, folder, "--probabilities", "--output", "-"]
            ours = np.loadtxt(io.BytesIO(subprocess.check_output(predict)))
            theirs = lines["predict"](model, lines["torch"].from_numpy(x)).numpy()
        np.testing.assert_allclose(ours[:, -theirs.shape[1] :], theirs, rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    main()
