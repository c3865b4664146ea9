"""Shared by the benchmarks: where the data is, and the truth to answer from."""

import argparse
import csv
from pathlib import Path

CLASSES = ["mel", "nv", "bcc", "akiec", "bkl", "df", "vasc"]


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="HAM10000, laid out as docs/measurements.md describes")
    parser.add_argument("--cache", type=Path, default=Path("build/features"), help="keeps features between runs")
    return parser


def column(file: Path, name: str = "label") -> dict[str, str]:
    with file.open(newline="", encoding="utf-8-sig") as rows:
        return {row["image"]: row[name] for row in csv.DictReader(rows)}
