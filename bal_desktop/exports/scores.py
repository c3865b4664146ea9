"""The model's view of the pool."""

import zipfile
from itertools import chain

import numpy as np

from bal_desktop.atomic import whole_file
from bal_desktop.core.scanning import pool_folder
from bal_desktop.exports.job import Job
from bal_desktop.tables.writing import check_target
from bal_desktop.training.predict import columns_for, predict, samples_in_chunks, write_predictions
from bal_desktop.training.trainer import Trained

FIRST_ARRAY = "class_mix"


def export_scores(job: Job) -> str:
    check_target(job.target, columns_for(job.state.settings.classes), job.overwrite)

    def write(trained: Trained) -> str:
        found = predict(trained.predictor, trained.decision, pool_folder(job.state), job.progress)
        return write_predictions(found, job.target, job.overwrite).note

    return job.trainer().with_model(job.state.snapshot(), job.progress, write)


def export_samples(job: Job) -> str:
    job.check_file(".npz", FIRST_ARRAY.encode())

    def write(trained: Trained) -> str:
        decision = trained.decision
        paths, chunks = samples_in_chunks(trained.predictor, decision, pool_folder(job.state), job.progress)
        first = next(chunks)
        with whole_file(job.target) as file, zipfile.ZipFile(file, "w") as archive:
            for name, values in ((FIRST_ARRAY, decision.mix), ("classes", decision.classes), ("images", paths)):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, np.array(values))
            # Chunk by chunk, as a large pool's samples do not fit in memory.
            with archive.open("probs.npy", "w", force_zip64=True) as member:
                header = {"descr": "<f4", "fortran_order": False, "shape": (len(paths), *first.shape[1:])}
                np.lib.format.write_array_header_1_0(member, header)
                for chunk in chain([first], chunks):
                    member.write(chunk.astype("<f4").tobytes())
        return decision._replace(operating_point=None).note()

    return job.trainer().with_model(job.state.snapshot(), job.progress, write)
