"""`pamacro check`: reads the inputs as the workflow would, and writes nothing."""

from pathlib import Path

from pamacro.config.resolve import load
from pamacro.io.notes import Notes
from pamacro.io.study import read_study
from pamacro.pipeline.plan import Plan


def main(configfile: Path) -> None:
    config = load(configfile)
    entries = list(config["data"]["imaging"])
    if config["simulated"]:
        print("The config has no `data`, so the workflow will simulate a cohort.\n")
    else:
        for entry in entries:
            notes = Notes()
            read_study(config, entry, notes)
            print(f"{entry}\n{notes.text()}\n")
    for entry in entries:
        print(f"{entry}: {Plan.of(config, entry).summary()}")
