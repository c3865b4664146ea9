"""BatchBALD on the default learner's samples, beside three other libraries. `probs` is always [N, K, C]."""

import multiprocessing
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from common import answered_pool, arguments, peak_megabytes, report, timed

from bal_desktop.acquisition import batchbald, entropy
from bal_desktop.core.scanning import identify_folder
from bal_desktop.learners import head
from bal_desktop.learners.device import Device
from bal_desktop.progress import silent
from bal_desktop.training.results import Trained

IMAGES = 10_000
SAMPLES = 100
PICKS = 10
JOINT_SAMPLES = 10_000
EXACT_PICKS = 5
"""Four images have 7⁴ outcomes, so the fifth is the last to be chosen exactly."""
TITLE = "BatchBALD, 10 of 10,000"

Method = Callable[[np.ndarray], list[int]]


class Measurement(NamedTuple):
    """What a method chose, and what that cost."""

    picks: list[int]
    seconds: float
    added_megabytes: float


def by_scikit_activeml(probs: np.ndarray) -> list[int]:
    """Choose a batch with scikit-activeml."""
    from skactiveml.pool import batch_bald

    utilities = batch_bald(probs.transpose(1, 0, 2), PICKS, JOINT_SAMPLES, random_state=0)
    return np.nanargmax(utilities, axis=1).tolist()


def by_redux(probs: np.ndarray) -> list[int]:
    """Choose a batch with batchbald_redux."""
    from batchbald_redux.batchbald import get_batchbald_batch

    return get_batchbald_batch(torch.from_numpy(probs).log(), PICKS, JOINT_SAMPLES, dtype=torch.float32).indices


def by_baal(probs: np.ndarray) -> list[int]:
    """Choose a batch with baal."""
    from baal.active.heuristics import BatchBALD

    heuristic = BatchBALD(num_samples=PICKS, num_draw=JOINT_SAMPLES // SAMPLES)
    return heuristic(probs.transpose(0, 2, 1))[:PICKS].tolist()


def by_us(probs: np.ndarray | torch.Tensor) -> list[int]:
    """Choose a batch with BAL Desktop."""
    return batchbald(probs, PICKS, JOINT_SAMPLES)


PEERS = {"scikit-activeml": by_scikit_activeml, "batchbald_redux": by_redux, "baal": by_baal}


def measure(method: Method, probs: np.ndarray, pipe: Connection) -> None:
    """Warm a method up, send None when the clock starts, and then send its measurement."""
    method(probs[:20])
    megabytes_before = peak_megabytes()
    pipe.send(None)
    start = time.perf_counter()
    picks = method(probs)
    seconds = time.perf_counter() - start
    pipe.send(Measurement(picks, seconds, peak_megabytes() - megabytes_before))


def measure_in_a_process(method: Method, probs: np.ndarray, limit: float | None = None) -> Measurement | None:
    """Measure a method in a fresh process, or return None once it has taken `limit` seconds."""
    processes = multiprocessing.get_context("spawn")
    our_end, its_end = processes.Pipe()
    process = processes.Process(target=measure, args=(method, probs, its_end))
    process.start()
    its_end.close()
    our_end.recv()
    measurement = our_end.recv() if our_end.poll(limit) else None
    process.kill()
    return measurement


def information(probs: np.ndarray, outcomes: int = 400_000) -> float:
    """Estimate the information of a batch about the weights, in nats, by plain sampling of its outcomes."""
    generator = torch.Generator().manual_seed(0)
    source_m = torch.arange(outcomes) % SAMPLES
    log_likelihood_mk = torch.zeros(outcomes, SAMPLES, dtype=torch.float64)
    for probs_kc in torch.from_numpy(probs).double():
        class_m = torch.multinomial(probs_kc[source_m], 1, generator=generator)[:, 0]
        log_likelihood_mk += probs_kc.log().T[class_m]
    posterior_mk = log_likelihood_mk.softmax(1)
    return float(np.log(SAMPLES) - entropy(posterior_mk).mean())


def default_samples(data: Path, cache: Path) -> np.ndarray:
    """Return the default learner's samples for the pool and the test images, after 300 answers."""
    head.SAMPLES = SAMPLES
    test = identify_folder(data / "test")

    def samples(trained: Trained) -> np.ndarray:
        hashes = [*trained.snapshot.pool.hashes, *test.hashes.values()][:IMAGES]
        inputs = trained.fit.learner.inputs(hashes, trained.check_cancelled)
        model = trained.fit.model
        probs_nkc = model.samples(inputs, torch.arange(len(hashes)), model.labelled_mix_c, trained.check_cancelled)
        return probs_nkc.cpu().numpy()

    with answered_pool(data, cache, 300) as study:
        study.probabilities(test)  # Extracts the test images' features.
        return study.trainer.with_model(study.snapshot(), silent, samples)


def report_peer(name: str, theirs: Measurement, ours: Measurement, probs: np.ndarray) -> None:
    """Compare a peer's time, and the information of its batch, with ours."""
    speedup = theirs.seconds / ours.seconds
    report(TITLE, f"{ours.seconds:.2f} s", f"{name}: {theirs.seconds:.0f} s", ratio=speedup, target="30")
    agreement = "the same" if ours.picks[:EXACT_PICKS] == theirs.picks[:EXACT_PICKS] else "differ"
    our_nats = information(probs[ours.picks])
    their_nats = information(probs[theirs.picks])
    title = f"Its information; first five picks {agreement}"
    report(title, f"{our_nats:.3f} nats", f"{name}: {their_nats:.3f}", ratio=our_nats / their_nats, target="0.99")


def main() -> None:
    """Print the speed table's rows on BatchBALD."""
    options = arguments(__doc__).parse_args()
    probs = default_samples(options.data, options.cache)
    ours = measure_in_a_process(by_us, probs)
    limit = None
    for name, method in PEERS.items():
        theirs = measure_in_a_process(method, probs, limit)
        if theirs is None:
            report(TITLE, f"{ours.seconds:.2f} s", f"{name}: stopped at {limit:.0f} s, as it is not the fastest")
        else:
            report_peer(name, theirs, ours, probs)
            limit = theirs.seconds
    report("Its added memory", f"{ours.added_megabytes:.0f} MB", target="500 MB")

    device = Device.named("auto")
    on_gpu = "not measured"
    if device.is_gpu:
        seconds = timed(by_us, torch.from_numpy(probs).to(device.place), repeats=5)
        on_gpu = f"{1000 * seconds:.0f} ms on {device.name}"
    report("The same on a GPU", on_gpu, target="50 ms")


if __name__ == "__main__":
    main()
