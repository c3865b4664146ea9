import numpy as np
import pytest
from helpers import answer_truly, answers_of, labels_of, write_table, wrong_class
from PIL import Image, ImageDraw
from scipy.stats import entropy

from bal_desktop import Study
from bal_desktop.core.labels import Status
from bal_desktop.progress import silent
from bal_desktop.reports.inspection import Query, select
from bal_desktop.reports.inspection.image_details import image_details
from bal_desktop.reports.inspection.model_view import heat_map, samples_of
from bal_desktop.reports.inspection.query import scores_for
from bal_desktop.store.questions import Role


@pytest.fixture
def study(create, reference, cache, truth):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 60, retrain=True)
    return study


def names(seen, **query):
    return [seen.snapshot.pool.paths[image] for image in select(seen, Query(**query)).images]


def number(study, question):
    return study.inspect().snapshot.pool.hashes.index(question.sha256)


def test_filters_and_orders_agree_with_the_exports(study, images):
    seen, found = study.inspect().with_model(study.trainer), study.probabilities(images)
    labels, answers = labels_of(study), answers_of(study)
    open_to_view = {
        path: probs
        for path, probs in zip(found.paths, found.probs_nc, strict=True)
        if labels.get(path, {}).get("source") != "reference"
    }
    melanomas = [path for path, probs in open_to_view.items() if probs.argmax() == 0]
    assert names(seen, predicted="mel") == sorted(melanomas, key=lambda path: -entropy(open_to_view[path]))
    assert set(names(seen, order="Probability of nv", between=(0.2, 0.9))) == {
        path for path, probs in open_to_view.items() if 0.2 <= probs[1] <= 0.9
    }
    assert set(names(seen, label="nv")) == {
        path for path, row in labels.items() if (row["label"], row["source"]) == ("nv", "expert")
    }
    assert set(names(seen, status=Status.NONE)) == set(found.paths) - labels.keys()
    assert set(names(seen, role=Role.NEW, expert="Expert")) == {row["image"] for row in answers if row["role"] == "new"}
    assert names(seen, name="C-001", order="File name", descending=False) == [
        f"synthetic-001{digit}.jpg" for digit in range(10)
    ]
    controls = {row["image"] for row in answers if (row["batch"], row["role"]) == ("1", "control")}
    assert (set(names(seen, batch=1)[: len(controls)]), select(seen, Query(batch=1)).controls) == (
        controls,
        len(controls),
    )
    assert all(len(names(seen, order=order)) == 160 for order in scores_for(seen))


def test_an_images_story_is_told(study, truth):
    seen = study.inspect().with_model(study.trainer)
    image = int(select(seen, Query(batch=2, role=Role.NEW)).images[0])
    story, paths = image_details(seen, image), seen.snapshot.pool.paths
    assert [given.answer.value for given in story.answers] == [truth[paths[image]]]
    assert "of the default strategy" in story.reasons[0]
    likeness = np.where(seen.label >= 0, seen.model.unit_nd @ seen.model.unit_nd[image], -1)
    assert story.neighbours == np.argsort(-likeness)[1:5].tolist()
    assert [answers for answers, _, _ in study.uncertainty_history(image)] == [20, 40]
    samples = study.trainer.with_model(
        seen.snapshot, silent, lambda trained: samples_of(trained, seen.model.decision, image)
    )
    np.testing.assert_allclose(samples.mean(0), seen.probs_nc[image], atol=1e-5)
    places, classes = seen.model.embedding.place_n2, np.array([truth[path] for path in paths])
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(1)[:, 1]
    assert (classes[nearest] == classes).mean() > 0.7


def test_a_control_stays_veiled_until_showing_it_retires_it(study, truth):
    seen = study.inspect().with_model(study.trainer)
    controls = np.flatnonzero(seen.snapshot.pool.reference >= 0)
    assert (seen.label[controls].max(), seen.predicted[controls].max(), image_details(seen, controls[0]).label) == (
        -1,
        -1,
        "",
    )
    proficiency = study.feedback()
    study.review.reveal(controls, with_references=True)
    assert study.inspect().label[controls].min() >= 0
    assert all(case.retired for case in study.review.references())
    assert study.feedback() == proficiency
    assert not {number(study, question) for question in answer_truly(study, truth, 60)} & set(controls)


def test_requested_images_come_first_and_their_answers_are_not_blind(study, truth):
    seen, interrupted = study.inspect(), study.next_question()
    wanted = [*select(seen, Query(label="nv")).images[:2], *select(seen, Query(status=Status.NONE)).images[-2:]]
    study.review.reveal(wanted[1:])
    assert study.ask_next([*map(int, wanted), int(seen.snapshot.pool.reference.argmax())]) == 4
    study.retrain()
    study.close()
    with Study.open(study.path) as reopened:
        assert [number(reopened, question) for question in answer_truly(reopened, truth, 4)] == wanted
        assert reopened.next_question() == interrupted
        rows = answers_of(reopened)
    assert [row["role"] for row in rows[-4:]] == ["repeat", "repeat", "new", "new"]
    assert [row["blind"] for row in rows] == ["true"] * 61 + ["false"] * 3


def test_a_check_that_was_not_blind_measures_nothing(create, cache, truth):
    study = create(cache=cache)
    checks = [question for question in answer_truly(study, truth, 60) if question.role == "check"]
    assert len(study.results().images) == len(checks)
    study.review.reveal([number(study, checks[0])])
    study.answer(checks[0], "nv")
    assert len(study.results().images) == len(checks) - 1


def test_the_ready_lists_find_what_was_planted(create, images, truth, cache, tmp_path):
    (extra := tmp_path / "extra").mkdir()
    Image.open(images / "synthetic-0003.jpg").transpose(Image.Transpose.ROTATE_90).reduce(2).save(extra / "copy.png")
    Image.effect_mandelbrot((300, 225), (-2, -1, 1, 1), 50).save(extra / "odd.png")
    study, wrong = create(cache=cache, checks=False), "synthetic-0100.jpg"
    study.edit.add_images(extra)
    given = {name: wrong_class(label, 1) if name == wrong else label for name, label in list(truth.items())[20:]}
    study.edit.import_labels(write_table(tmp_path / "labels.csv", given.items()))
    study.flag(flagged := study.next_question())
    study.answer(flagged, "other")
    seen = study.inspect().with_model(study.trainer)
    assert names(seen, ready_list="Likely wrong labels") == [wrong]
    assert set(names(seen, ready_list="Near-duplicates")) == {"synthetic-0003.jpg", f"{extra}/copy.png"}
    assert names(seen, ready_list="Unlike anything else", order="Unlike the pool")[0] == f"{extra}/odd.png"
    for title in ("Flagged for follow-up", "Other diagnosis"):
        assert select(seen, Query(title)).images.tolist() == [number(study, flagged)]


def test_the_heat_map_points_at_an_ink_mark_that_decides_the_class(create, images, truth, tmp_path):
    (folder := tmp_path / "inked").mkdir()
    labels = {name: ["clean", "inked"][index % 2] for index, name in enumerate(list(truth)[:30])}
    for name, label in labels.items():
        image = Image.open(images / name).resize((224, 224))
        if label == "inked":
            ImageDraw.Draw(image).ellipse((160, 32, 192, 64), "#3010a0")
        image.save(folder / name)
    study = create(folder, ["clean", "inked"], reference=write_table(tmp_path / "t.csv", labels.items()))
    snapshot = study.inspect().snapshot
    inked = snapshot.pool.paths.index(list(labels)[1])
    drops = study.trainer.with_model(snapshot, silent, lambda trained: heat_map(trained, inked, 1))
    assert np.unravel_index(drops.argmax(), drops.shape) == (1, 5)
