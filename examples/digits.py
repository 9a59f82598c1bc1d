"""Write a weak classifier's files: scikit-learn's digits, drawn at random into three parts."""

from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]

digits = load_digits()
order = np.random.default_rng(0).permutation(len(digits.target))
train, val, new = order[:100], order[100:300], order[300:320]
model = KNeighborsClassifier(1).fit(digits.data[train[:30]], digits.target[train[:30]])


def saved(number: int, folder: Path) -> str:
    """Write one digit, and return its row of a table of predictions."""
    folder.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(255 - 15 * digits.images[number].astype("uint8"))
    image.resize((64, 64)).save(path := folder / f"{number}.png")
    return (
        f"{path.relative_to('digits').as_posix()},{NAMES[model.predict(digits.data[[number]])[0]]}"
    )


Path("digits").mkdir()
for n in train:
    saved(n, Path("digits/train", NAMES[digits.target[n]]))
tables = {
    "predictions.csv": [saved(n, Path("digits/val", NAMES[digits.target[n]])) for n in val],
    "new.csv": [saved(n, Path("digits/new")) for n in new],
}
for name, rows in tables.items():
    Path("digits", name).write_text("\n".join(["image,prediction", *rows, ""]))
