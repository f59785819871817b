"""The `pamacro` command."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from pamacro.config.layout import VERSION
from pamacro.errors import InputError


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(prog="pamacro", description="Pa-MACRO as a reproducible study.")
    main.add_argument("--version", action="version", version=VERSION)
    commands = main.add_subparsers(dest="command", required=True)

    run = commands.add_parser(
        "run",
        help="run the study",
        usage="pamacro run [target] [--configfile F] [--directory D] [--cores N] [--slurm] [options]",
        description="Targets: all (default), evaluate, biomarkers, figures. Other options pass to Snakemake.",
        allow_abbrev=False,
    )
    run.add_argument(
        "--configfile", type=Path, help="without one, or without `data` in it, a cohort is simulated"
    )
    run.add_argument("--directory", "-d", type=Path, default=Path(), help="where results go (default: here)")
    run.add_argument("--slurm", action="store_true", help="submit the jobs (default: all cores, here)")
    run.add_argument("--account", help="the SLURM account, if not your default one")
    run.add_argument("--partition", help="the SLURM partition, if not the default one")

    init = commands.add_parser("init", help="write a commented config to start from")
    init.add_argument("directory", type=Path, nargs="?", default=Path())
    init.add_argument("--preset", choices=["adni"], help="the config that reruns the paper on ADNI's files")

    check = commands.add_parser("check", help="validate the inputs, and estimate jobs, time and memory")
    check.add_argument("--configfile", type=Path, required=True)

    predict = commands.add_parser("predict", help="score new subjects with a saved model")
    predict.add_argument("model", type=Path, help="a model.npz")
    predict.add_argument("--configfile", type=Path, required=True, help="names the new subjects' files")
    predict.add_argument("--output", type=Path, required=True, help="the table to write")
    predict.add_argument("--method", help="default: pamacro_plus, where the model has it")
    return main


def main(arguments: list[str] | None = None) -> None:
    known, rest = parser().parse_known_args(arguments)
    options = vars(known)
    command = options.pop("command")
    if command == "run":
        options["passed_on"] = rest
    elif rest:
        parser().error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        import_module(f"pamacro.pipeline.commands.{command}").main(**options)
    except (InputError, OSError) as error:
        sys.exit(f"pamacro {command}: {error}")
