"""The `stormwall` command: a thin layer over Snakemake."""

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn

from stormwall.defaults import SNAKEFILE
from stormwall.errors import InputError


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        run_snakemake(sys.argv[2:])
    arguments, passed_on = _parser().parse_known_args()
    try:
        if arguments.command == "demo":
            _demo(arguments.folder, passed_on)
        elif passed_on:
            raise InputError(f"unknown arguments: {' '.join(passed_on)}")
        else:
            from stormwall.project import start_project

            print(start_project(arguments.data, arguments.into))
    except InputError as error:
        sys.exit(f"Error: {error}")


def run_snakemake(arguments: list[str]) -> NoReturn:
    """Become Snakemake, so that signals and the exit status are its own."""
    # The environment need not be activated, but Snakemake looks for its conda on the PATH.
    os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)
    if not any(argument.startswith(("--profile", "--executor")) for argument in arguments):
        # First, so that the user's own --cores wins.
        arguments = ["--cores=all", *arguments]
    sys.stdout.flush()
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", "--snakefile", str(SNAKEFILE), *arguments])


def _demo(folder: Path, passed_on: list[str]) -> NoReturn:
    from stormwall.simulate.demo import write_demo

    print(f"Running on simulated data in {folder}. The report will be {folder / 'results/report.html'}")
    write_demo(folder)
    run_snakemake(["--directory", str(folder), *passed_on])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="stormwall", description="Tumour spatial transcriptomics.")
    commands = parser.add_subparsers(dest="command", required=True)
    demo = commands.add_parser("demo", help="run everything on simulated data; other options go to Snakemake")
    demo.add_argument("--folder", type=Path, default=Path("demo"), help="where to work (default: demo)")
    init = commands.add_parser("init", help="scan a folder of vendor outputs; write a sheet and a config")
    init.add_argument("data", type=Path, help="a folder with sections in it, at any depth, or one section")
    init.add_argument("--into", type=Path, default=Path(), help="the project folder (default: this one)")
    commands.add_parser("run", help="run the workflow here; all arguments go to Snakemake")
    return parser
