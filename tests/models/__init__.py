"""Tiny saved models, a folder for each format version. Never change one that is released."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent


def inputs_of(case):
    if (case / "inputs.csv").exists():
        return pd.read_csv(case / "inputs.csv")
    return np.load(case / "inputs.npy")
