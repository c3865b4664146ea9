"""The exports of the model's view of the pool: its scores and its samples."""

import zipfile
from collections.abc import Iterator
from itertools import chain
from typing import IO

import numpy as np

from bal_desktop.arrays import Floats
from bal_desktop.atomic import whole_file
from bal_desktop.core.scanning import pool_folder
from bal_desktop.exports.job import Job
from bal_desktop.tables.writing import check_target
from bal_desktop.training.predict import columns_for, predict, samples_in_chunks, write_predictions
from bal_desktop.training.results import Trained

FIRST_ARRAY = "class_mix"
"""Its name near the start of a file shows that the file is an earlier export of samples."""
SAMPLE_TYPE = "<f4"


def export_scores(job: Job) -> str:
    """Write the model's predictions for the pool as CSV, and return what the probabilities assume."""
    check_target(job.target, columns_for(job.state.settings.classes), job.overwrite)

    def write(trained: Trained) -> str:
        predictions = predict(trained.classifier, pool_folder(job.state), job.progress)
        trained_on = {path for image in trained.fit.images for path in job.state.catalogue.copies[image]}
        return write_predictions(predictions, job.target, job.overwrite, trained_on).note

    return job.trainer().with_model(job.state.snapshot(), job.progress, write)


def export_samples(job: Job) -> str:
    """Write the model's samples for the pool as a NumPy archive, and return what the probabilities assume."""
    job.check_file(".npz", FIRST_ARRAY.encode())

    def write(trained: Trained) -> str:
        decision = trained.decision
        paths, chunks = samples_in_chunks(trained.classifier, pool_folder(job.state), job.progress)
        small_arrays = {FIRST_ARRAY: decision.mix, "classes": decision.classes, "images": paths}
        with whole_file(job.target) as file, zipfile.ZipFile(file, "w") as archive:
            for name, values in small_arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, np.array(values))
            with archive.open("probs.npy", "w", force_zip64=True) as member:
                _write_in_chunks(member, len(paths), chunks)
        return decision.mix_note()

    return job.trainer().with_model(job.state.snapshot(), job.progress, write)


def _write_in_chunks(member: IO[bytes], images: int, chunks: Iterator[Floats]) -> None:
    """Write one array a chunk at a time, as a large pool's samples do not fit in memory."""
    first = next(chunks)
    header = {"descr": SAMPLE_TYPE, "fortran_order": False, "shape": (images, *first.shape[1:])}
    np.lib.format.write_array_header_1_0(member, header)
    for chunk in chain([first], chunks):
        member.write(chunk.astype(SAMPLE_TYPE).tobytes())
