"""The commands `send` and `merge`, with their options."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from bal_desktop.cli.commands import open_study
from bal_desktop.cli.terminal import progress_bar
from bal_desktop.errors import InputError
from bal_desktop.study import Study
from bal_desktop.text import colleagues


def add_send_options(parser: ArgumentParser) -> None:
    """Add the options of `send`."""
    parser.add_argument("study", type=Path, metavar="STUDY")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="new or empty; it becomes a study with its images")
    parser.add_argument("--reader", required=True, metavar="NAME", help="the colleague who is to answer")
    parser.add_argument(
        "--cases",
        type=lambda text: int(text) if text.isdecimal() else text,
        default="answered",
        metavar="answered|disputed|N",
        help="all answered cases (the default), the disputed ones, or N of the answered ones at random",
    )


def add_merge_options(parser: ArgumentParser) -> None:
    """Add the options of `merge`."""
    parser.add_argument("study", type=Path, metavar="STUDY")
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "other",
        nargs="?",
        type=Path,
        metavar="OTHER_STUDY",
        help="a sent folder or a copy; without it, list the merges",
    )
    what.add_argument("--discard", type=int, metavar="N", help="set aside all that merge N brought")
    what.add_argument("--restore", type=int, metavar="N", help="let merge N count again")
    for name, dest in (("reader", "readers"), ("class", "classes")):
        parser.add_argument(
            f"--{name}",
            dest=dest,
            type=_pair,
            action="append",
            default=[],
            metavar="THERE=HERE",
            help=f"what a {name} of OTHER_STUDY counts as here; it can be repeated",
        )
    parser.add_argument("--other-study", action="store_true", help="take another study's answers on the same pictures")
    parser.add_argument("--anew", action="store_true", help="bring in again what a discarded merge brought")


def send(options: Namespace) -> None:
    """Write a folder of cases for a colleague."""
    with open_study(options.study, read_only=True) as study, progress_bar() as progress:
        sent = study.colleagues.send(options.folder, options.reader, options.cases, progress=progress)
    if isinstance(options.cases, int) and sent.cases + sent.unreadable < options.cases:
        print(f"There are fewer than {options.cases:,} answered cases that are new to {sent.reader}.")
    print(colleagues.sent_line(sent))


def merge(options: Namespace) -> None:
    """Merge another folder's work, or list, discard or restore earlier merges."""
    if options.other:
        _merge_folder(options)
        return
    if options.readers or options.classes or options.other_study or options.anew:
        raise InputError("Name the folder to merge, after the study.")
    only_lists = options.discard is None and options.restore is None
    with open_study(options.study, read_only=only_lists, rescan=False) as study:
        if options.discard is not None:
            study.colleagues.discard(options.discard)
        if options.restore is not None:
            study.colleagues.restore(options.restore)
        _print_merges(study)


def _merge_folder(options: Namespace) -> None:
    with open_study(options.study) as study:
        with progress_bar() as progress:
            report = study.colleagues.merge(
                options.other,
                readers=dict(options.readers),
                classes=dict(options.classes),
                other_study=options.other_study,
                anew=options.anew,
                progress=progress,
            )
        print(colleagues.merged_line(report))
        if report.readers:
            print(
                f"That was merge {len(study.colleagues.merges)}.",
                colleagues.disputes_line(len(study.review.disputed())),
            )


def _print_merges(study: Study) -> None:
    lines = ["  ".join(colleagues.merge_cells(earlier)) for earlier in study.colleagues.merges]
    print("\n".join(lines) or colleagues.NO_MERGES)


def _pair(text: str) -> tuple[str, str]:
    theirs, separator, ours = text.partition("=")
    if not separator:
        raise ArgumentTypeError(f"“{text}” is not of the form THERE=HERE")
    return theirs.strip(), ours.strip()
