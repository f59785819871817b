"""The files of the simulated cohort, and the config that reads them as it would a user's."""

from typing import Any

FOLDER = "results/simulated"
ENTRIES = ("vbm", "freesurfer")
FILES = {end: f"{FOLDER}/genotypes.{end}" for end in ("bed", "bim", "fam")}
FILES |= {
    table: f"{FOLDER}/{table}.tsv" for table in (*ENTRIES, "proteins", "environment", "clinical", "truth")
}
CLASSES = {"HC": 42, "MCI": 137, "AD": 65}
SCORES = {"ADAS": (18.0, 7.0), "MMSE": (26.5, -2.2), "RAVLT": (32.0, -9.0)}  # mean, and slope on severity


def simulated_inputs(config: dict[str, Any]) -> dict[str, Any]:
    """The keys that a config without `data` leaves open."""
    return {
        "data": {
            "genotypes": f"{FOLDER}/genotypes",
            "imaging": {entry: FILES[entry] for entry in config["simulation"]["imaging"]},
            **{table: FILES[table] for table in ("proteins", "environment", "clinical")},
        },
        "diagnosis": "diagnosis",
        "classes": list(CLASSES),
        "scores": list(SCORES),
    }
