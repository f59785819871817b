"""A study, and the results that jobs pass on, as working files. Users keep none of these."""

import pickle
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from pamacro.data.cohort import Study

LARGE_BYTES = 100_000


def save(result: Any, path: Path) -> None:
    """Text and bytes as they are, a frame as a result table, and anything else as a pickle."""
    if isinstance(result, str | bytes):
        path.write_bytes(result.encode() if isinstance(result, str) else result)
    elif hasattr(result, "to_csv"):
        from pamacro.results import write_table  # the fits' jobs start without pandas

        write_table(result, path)
    else:
        with path.open("wb") as file:
            pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def save_study(study: Study, folder: Path) -> None:
    """Each large array, such as the genotypes, gets a file of its own."""
    folder.mkdir(exist_ok=True)
    files = (folder / f"{number:04}.array" for number in count())

    def stays_inside(array: pickle.PickleBuffer) -> bool:
        return array.raw().nbytes < LARGE_BYTES or not next(files).write_bytes(array.raw())

    (folder / "study.pickle").write_bytes(pickle.dumps(study, 5, buffer_callback=stays_inside))


def load_study(folder: Path) -> Study:
    """The large arrays are memory-mapped, so a job pays only for what it reads."""
    mapped = (np.memmap(file, mode="c") for file in sorted(folder.glob("*.array")))
    return pickle.loads((folder / "study.pickle").read_bytes(), buffers=mapped)
