"""The commands and their options."""

import argparse
from argparse import ArgumentParser
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from bal_desktop.cli import colleagues, commands, evaluation, simulation, tables
from bal_desktop.registry import DEFAULT_BACKBONE, DEVICES, LEARNERS, STRATEGIES
from bal_desktop.study import BUILT_IN, EXPORTS

USAGE = "bal-desktop [STUDY | FOLDER]\n       bal-desktop COMMAND ..."


def make_parser() -> ArgumentParser:
    """Build the parser. The options that it returns have the command's function as `run`."""
    parser = ArgumentParser(
        prog="bal-desktop",
        usage=USAGE,
        description="Label the images that matter while a model learns. A research tool, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"BAL Desktop {version('bal-desktop')}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", prog="bal-desktop")
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.summary, description=command.summary)
        subparser.set_defaults(run=command.run)
        command.add_options(subparser)
    return parser


def _open_options(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, metavar="STUDY | FOLDER", help="a study, or images to start one")
    _add_weights(parser)


def _new_options(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY", help="a new or empty folder")
    parser.add_argument("--images", type=Path, required=True, metavar="FOLDER", help="subfolders are included")
    parser.add_argument("--classes", required=True, metavar="A,B", help="class names, separated by commas")
    parser.add_argument("--fields", metavar="A,B", help=f"record with each answer any of: {', '.join(BUILT_IN)}")
    parser.add_argument("--strategy", default="default", metavar="NAME", help=f"one of: {', '.join(STRATEGIES)}")
    parser.add_argument("--learner", default="default", metavar="NAME", help=f"one of: {', '.join(LEARNERS)}")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="decides every random choice")
    parser.add_argument(
        "--turn-repeats",
        action=argparse.BooleanOptionalAction,
        help="show repeats mirrored or flipped (the default for skin lesion classes)",
    )
    _add_method(parser)
    _add_labels(parser)
    tables.add_options(parser)


def _add_options(parser: ArgumentParser) -> None:
    _add_study(parser)
    parser.add_argument("--images", type=Path, metavar="FOLDER", help="more images, which stay where they are")
    _add_labels(parser)
    tables.add_options(parser)


def _status_options(parser: ArgumentParser) -> None:
    _add_study(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def _export_options(parser: ArgumentParser) -> None:
    _add_study(parser)
    for kind, export in EXPORTS.items():
        metavar = export.suffix.removeprefix(".").upper() or "DIR"
        parser.add_argument(f"--{kind}", dest=kind, type=Path, metavar=metavar, help=export.title)
    parser.add_argument(
        "--min-confidence", type=float, metavar="P", help="leave out the labels with a lower confidence, such as 0.8"
    )
    _add_overwrite(parser)
    _add_weights(parser)


def _predict_options(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="STUDY_OR_MODEL")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--out", type=Path, required=True, metavar="CSV", help="gets the predictions")
    _add_overwrite(parser)
    _add_weights(parser)


def _evaluate_options(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="STUDY_OR_MODEL")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    evaluation.add_options(parser)
    _add_overwrite(parser)
    _add_weights(parser)
    tables.add_choices(parser)


def _simulate_options(parser: ArgumentParser) -> None:
    simulation.add_options(parser)
    _add_method(parser)
    _add_weights(parser)
    tables.add_options(parser)


def _share_options(parser: ArgumentParser) -> None:
    _add_study(parser)
    parser.add_argument("--group", metavar="NAME", help="without it, everybody who can log in")


def _repair_options(parser: ArgumentParser) -> None:
    _add_study(parser)
    parser.add_argument("--take-over", action="store_true", help="from a computer that did not close it")
    parser.add_argument("--images", type=Path, metavar="FOLDER", help="where the image folder is now")


# Options that several commands have


def _add_study(parser: ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY")


def _add_weights(parser: ArgumentParser) -> None:
    parser.add_argument("--weights", type=Path, metavar="FOLDER", help="holds the model's weights")


def _add_labels(parser: ArgumentParser) -> None:
    parser.add_argument("--labels", type=Path, metavar="CSV", help="labels made elsewhere, to start from")


def _add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is not an earlier export")


def _add_method(parser: ArgumentParser) -> None:
    parser.add_argument("--backbone", default=DEFAULT_BACKBONE, metavar="NAME", help="a timm model, or its folder")
    parser.add_argument("--device", default="auto", choices=DEVICES)
    parser.add_argument("--batch-size", type=int, default=20, metavar="N", help="questions chosen in one round")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="features to share with other studies")


class Command(NamedTuple):
    """A command's line in the help, its options and its work."""

    summary: str
    add_options: Callable[[ArgumentParser], None]
    run: Callable[[argparse.Namespace], int | None]
    """It returns the exit status, or None for success."""


COMMANDS = {
    "open": Command("open the window (the default)", _open_options, commands.open_window),
    "demo": Command("practise on synthetic lesions", _add_weights, commands.demo),
    "new": Command("start a study", _new_options, commands.new),
    "add": Command("add images or tables to a study", _add_options, commands.add),
    "status": Command("show how far a study has come", _status_options, commands.status),
    "export": Command("write labels, scores, the model, a report or a package", _export_options, commands.export),
    "predict": Command("apply a study's or an exported model to a folder", _predict_options, commands.predict),
    "evaluate": Command("measure a model on other images with known diagnoses", _evaluate_options, commands.evaluate),
    "simulate": Command("compare methods with a simulated expert", _simulate_options, simulation.simulate),
    "send": Command("write a folder of cases for a colleague", colleagues.add_send_options, colleagues.send),
    "merge": Command("bring in a colleague's or a copy's answers", colleagues.add_merge_options, colleagues.merge),
    "share": Command("let colleagues' logins open a study", _share_options, commands.share),
    "repair": Command("restore a damaged study, or mend one that cannot be opened", _repair_options, commands.repair),
    "doctor": Command("check that everything works on this computer", _add_weights, commands.doctor),
}
