"""Runs the manual's PyTorch lines on models from `lockstep train`, and compares the predictions.

Usage: pytorch_agrees.py LOCKSTEP MANUAL
"""

import importlib
import io
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any


def main() -> None:
    command, manual = sys.argv[1:]
    np = importlib.import_module("numpy")
    lines: dict[str, Any] = {}
    exec(Path(manual).read_text().split("```python\n")[1].split("```")[0], lines)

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
