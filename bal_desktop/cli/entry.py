"""Reading the command line."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from bal_desktop.cli import commands, simulation, tables
from bal_desktop.errors import BalError
from bal_desktop.exports import EXPORTS
from bal_desktop.preferences import WEIGHTS_VARIABLE
from bal_desktop.registry import DEFAULT_BACKBONE, DEVICES, LEARNERS, STRATEGIES

COMMANDS = ("open", "demo", "new", "add", "status", "export", "predict", "simulate", "share", "repair", "doctor")
USAGE = "bal-desktop [STUDY | FOLDER]\n       bal-desktop COMMAND ..."


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        if words and not words[0].startswith("-") and not Path(words[0]).exists():
            words = words[:1]  # Whatever follows a mistyped command would hide the mistake.
        words.insert(0, "open")
    # Pillow warns of odd metadata in images that it reads perfectly well.
    warnings.filterwarnings("ignore", module="PIL")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(words)
    if getattr(options, "weights", None):
        os.environ[WEIGHTS_VARIABLE] = str(options.weights.resolve())
    try:
        if "map" in options:
            tables.attach_choices(options)
        return int(options.run(options) or 0)
    except (BalError, OSError) as error:
        print(f"bal-desktop: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bal-desktop",
        usage=USAGE,
        description="Label the images that matter while a model learns. A research tool, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"BAL Desktop {version('bal-desktop')}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", prog="bal-desktop")

    def command(name: str, summary: str, run: object, *, weights: bool = False) -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run)
        if weights:
            subparser.add_argument("--weights", type=Path, metavar="FOLDER", help="holds the model's weights")
        return subparser

    window = command("open", "open the window (the default)", commands.open_window, weights=True)
    window.add_argument("path", nargs="?", type=Path, metavar="STUDY | FOLDER", help="a study, or images to start one")
    command("demo", "practise on synthetic lesions", commands.demo, weights=True)

    new = command("new", "start a study", commands.new)
    new.add_argument("study", type=Path, metavar="STUDY", help="a new or empty folder")
    new.add_argument("--images", type=Path, required=True, metavar="FOLDER", help="subfolders are included")
    new.add_argument("--classes", required=True, metavar="A,B", help="class names, separated by commas")
    for name, known in (("strategy", STRATEGIES), ("learner", LEARNERS)):
        new.add_argument(f"--{name}", default="default", metavar="NAME", help=f"one of: {', '.join(known)}")
    new.add_argument("--seed", type=int, default=0, metavar="N")
    _add_study_options(new)
    new.add_argument(
        "--turn-repeats",
        action=argparse.BooleanOptionalAction,
        help="show repeats mirrored or flipped (the default for skin lesion classes)",
    )

    add = command("add", "add images or tables to a study", commands.add)
    add.add_argument("study", type=Path, metavar="STUDY")
    add.add_argument("--images", type=Path, metavar="FOLDER", help="more images, which stay where they are")
    for parser_with_labels in (new, add):
        parser_with_labels.add_argument(
            "--labels", type=Path, metavar="CSV", help="labels made elsewhere, to start from"
        )
    tables.add_options(add)

    status = command("status", "show how far a study has come", commands.status)
    status.add_argument("study", type=Path, metavar="STUDY")
    status.add_argument("--json", action="store_true")

    export = command("export", "write labels, scores, the model or a report", commands.export, weights=True)
    export.add_argument("study", type=Path, metavar="STUDY")
    for kind, what in EXPORTS.items():
        export.add_argument(f"--{kind}", type=Path, metavar=what.suffix[1:].upper() or "DIR", help=what.title)

    predict = command("predict", "apply a study's or an exported model to a folder", commands.predict, weights=True)
    predict.add_argument("source", type=Path, metavar="STUDY_OR_MODEL")
    predict.add_argument("folder", type=Path, metavar="FOLDER")
    predict.add_argument("--out", type=Path, required=True, metavar="CSV")
    for writer in (export, predict):
        writer.add_argument("--overwrite", action="store_true", help="replace a file that is not an earlier export")
    simulate = command("simulate", "compare methods with a simulated expert", simulation.simulate, weights=True)
    simulation.add_options(simulate)
    _add_study_options(simulate)

    share = command("share", "let colleagues' logins open a study", commands.share)
    share.add_argument("study", type=Path, metavar="STUDY")
    share.add_argument("--group", metavar="NAME", help="without it, everybody who can log in")

    repair = command("repair", "restore a damaged study, or mend one that cannot be opened", commands.repair)
    repair.add_argument("study", type=Path, metavar="STUDY")
    repair.add_argument("--take-over", action="store_true", help="from a computer that did not close it")
    repair.add_argument("--images", type=Path, metavar="FOLDER", help="where the image folder is now")
    command("doctor", "check that everything works on this computer", commands.doctor, weights=True)
    return parser


def _add_study_options(parser: argparse.ArgumentParser) -> None:
    tables.add_options(parser)
    parser.add_argument("--backbone", default=DEFAULT_BACKBONE, metavar="NAME", help="a timm model, or its folder")
    parser.add_argument("--device", default="auto", choices=DEVICES)
    parser.add_argument("--batch-size", type=int, default=20, metavar="N", help="questions chosen in one round")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="features to share with other studies")
