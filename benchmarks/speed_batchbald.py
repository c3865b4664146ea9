"""BatchBALD on the default learner's samples, beside three other libraries."""

import multiprocessing
import time

import numpy as np
import torch
from common import answered_pool, arguments, peak_megabytes, report, timed

from bal_desktop.acquisition import batchbald, entropy
from bal_desktop.core.scanning import identify_folder
from bal_desktop.learners import head
from bal_desktop.learners.device import Device
from bal_desktop.progress import silent

IMAGES, SAMPLES, PICKS, JOINT = 10_000, 100, 10, 10_000
ENUMERATED = 5
"""Four images have 7⁴ outcomes, so the fifth is the last to be chosen exactly."""


def by_scikit_activeml(probs):
    from skactiveml.pool import batch_bald

    return np.nanargmax(batch_bald(probs.transpose(1, 0, 2), PICKS, JOINT, random_state=0), axis=1).tolist()


def by_redux(probs):
    from batchbald_redux.batchbald import get_batchbald_batch

    return get_batchbald_batch(torch.from_numpy(probs).log(), PICKS, JOINT, dtype=torch.float32).indices


def by_baal(probs):
    from baal.active.heuristics import BatchBALD

    return BatchBALD(num_samples=PICKS, num_draw=JOINT // SAMPLES)(probs.transpose(0, 2, 1))[:PICKS].tolist()


def by_us(probs):
    return batchbald(probs, PICKS, JOINT)


def work(method, probs, pipe):
    method(probs[:20])
    before = peak_megabytes()
    pipe.send(None)
    start = time.perf_counter()
    pipe.send((method(probs), time.perf_counter() - start, peak_megabytes() - before))


def in_a_process(method, probs, limit=None):
    """The picks, the seconds and the megabytes added; None past the limit."""
    processes = multiprocessing.get_context("spawn")
    ours, theirs = processes.Pipe()
    (process := processes.Process(target=work, args=(method, probs, theirs))).start()
    theirs.close()
    ours.recv()
    result = ours.recv() if ours.poll(limit) else None
    process.kill()
    return result


def information(probs, outcomes=400_000):
    """Of a batch, by plain sampling."""
    probs_nkc, random = torch.from_numpy(probs).double(), torch.Generator().manual_seed(0)
    source, log_likelihood = torch.arange(outcomes) % SAMPLES, 0
    for probs_kc in probs_nkc:
        log_likelihood += probs_kc.log().T[torch.multinomial(probs_kc[source], 1, generator=random)[:, 0]]
    return float(np.log(SAMPLES) - entropy(log_likelihood.softmax(1)).mean())


def default_samples(data, cache):
    head.SAMPLES = SAMPLES
    with answered_pool(data, cache, 300) as study:
        study.probabilities(test := identify_folder(data / "test"))

        def samples(trained):
            hashes = [*trained.snapshot.pool.hashes, *test.hashes.values()][:IMAGES]
            inputs, model = trained.learner.inputs(hashes, trained.check_cancelled), trained.fit.model
            return (
                model.samples(inputs, torch.arange(IMAGES), model.labelled_mix_c, trained.check_cancelled).cpu().numpy()
            )

        return study.trainer.with_model(study.snapshot(), silent, samples)


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    probs = default_samples(options.data, options.cache)
    picks, seconds, megabytes = in_a_process(by_us, probs)
    limit = None
    for name, method in (("scikit-activeml", by_scikit_activeml), ("batchbald_redux", by_redux), ("baal", by_baal)):
        title = "BatchBALD, 10 of 10,000"
        if (result := in_a_process(method, probs, limit)) is None:
            report(title, f"{seconds:.2f} s", f"{name}: stopped at {limit:.0f} s, as it is not the fastest")
            continue
        theirs, limit, _ = result
        report(title, f"{seconds:.2f} s", f"{name}: {limit:.0f} s", limit / seconds, "30")
        same, nats = picks[:ENUMERATED] == theirs[:ENUMERATED], [information(probs[own]) for own in (picks, theirs)]
        report(
            f"Its information; first five picks {'the same' if same else 'differ'}",
            f"{nats[0]:.3f} nats",
            f"{name}: {nats[1]:.3f}",
            nats[0] / nats[1],
            "0.99",
        )
    report("Its added memory", f"{megabytes:.0f} MB", target="500 MB")
    if (device := Device.named("auto")).is_gpu:
        seconds = timed(by_us, torch.from_numpy(probs).to(device.place), repeats=5)
    report(
        "The same on a GPU",
        f"{1000 * seconds:.0f} ms on {device.name}" if device.is_gpu else "not measured",
        target="50 ms",
    )
