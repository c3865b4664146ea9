"""Holds a package against the programs that are to read it, and kappa and alpha against other implementations.

Those are large, so they get an environment of their own:

    python -m venv peers && peers/bin/pip install . datasets krippendorff mlcroissant openpyxl
    peers/bin/python tests/files/check_with_peers.py PACKAGE bluebirds.csv dawid_skene1979.csv

The tables of answers have the columns item, worker and label. A worker's first answer on an item counts.
"""

import argparse
import tempfile
from itertools import combinations
from pathlib import Path

import datasets
import krippendorff
import mlcroissant
import numpy as np
import pandas
from sklearn.metrics import cohen_kappa_score

from bal_desktop.evaluation.agreement import cohens_kappa, krippendorffs_alpha


def check_pandas(package):
    table = pandas.read_csv(package / "metadata.csv")
    workbook = pandas.read_excel(package / "metadata.xlsx")
    columns = ["file_name", "confidence", "lesion", "patient", "split", "answers", "trained_on"]
    pandas.testing.assert_frame_equal(table[columns], workbook[columns])
    print(f"pandas reads {len(table):,} rows from the CSV file and from the workbook.")
    return table


def check_imagefolder(package, table):
    with tempfile.TemporaryDirectory() as cache:
        (images,) = datasets.load_dataset("imagefolder", data_dir=package, cache_dir=cache).values()
        labels = {row["image_id"]: row["label"] for row in images if row["image"].width}
    assert labels == dict(zip(table.image_id, table.label, strict=True))
    print(f"imagefolder loads {len(labels):,} images with their labels.")


def check_croissant(package, table):
    dataset = mlcroissant.Dataset(package / "croissant.json")
    assert len(list(dataset.records("metadata"))) == len(table)
    assert len(list(dataset.records("answers"))) == len(pandas.read_csv(package / "answers.csv"))
    records = [record for record in dataset.records("images") if record["images/image"].width]
    labels = {record["images/image_id"].decode(): record["images/label"].decode() for record in records}
    assert labels == dict(zip(table.image_id, table.label, strict=True))
    print(f"mlcroissant validates the description, and loads {len(labels):,} images with their labels.")


def check_agreement(file):
    answer_rn = pandas.read_csv(file).pivot_table("label", "worker", "item", aggfunc="first").to_numpy(int)
    cases = np.arange(answer_rn.shape[1])
    pairs = list(combinations(answer_rn, 2))
    kappa_error = max(abs(cohens_kappa(*pair, cases).value - cohen_kappa_score(*pair)) for pair in pairs)

    alpha_error = 0
    for missing in (0, 0.5):
        given_rn = np.random.default_rng(0).random(answer_rn.shape) >= missing
        votes_nc = (np.eye(answer_rn.max() + 1)[answer_rn] * given_rn[..., None]).sum(0)
        theirs = krippendorff.alpha(np.where(given_rn, answer_rn, np.nan), level_of_measurement="nominal")
        alpha_error = max(alpha_error, abs(krippendorffs_alpha(votes_nc, cases).value - theirs))
    assert max(kappa_error, alpha_error) < 1e-9
    print(f"{file.name}: {len(pairs)} kappas differ by at most {kappa_error:.0e}, and alpha by {alpha_error:.0e}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("package", type=Path)
    parser.add_argument("answers", type=Path, nargs="*")
    options = parser.parse_args()
    table = check_pandas(options.package)
    check_imagefolder(options.package, table)
    check_croissant(options.package, table)
    for file in options.answers:
        check_agreement(file)


if __name__ == "__main__":
    main()
