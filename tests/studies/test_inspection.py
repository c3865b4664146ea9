import numpy as np
import pytest
from helpers import answer_truly, answers_of, labels_of, write_table, wrong_class
from PIL import Image, ImageDraw
from scipy.stats import entropy

from bal_desktop import Study
from bal_desktop.errors import InputError
from bal_desktop.study import (
    Order,
    ProbabilityOf,
    Query,
    ReadyList,
    Role,
    Score,
    Status,
    details_of,
    select,
    sort_keys,
    sort_values,
)
from bal_desktop.text import inspection as wording


@pytest.fixture
def study(create, reference, cache, truth):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 60, retrain=True)
    return study


def paths_found(inspection, **query):
    return [inspection.paths[image] for image in select(inspection, Query(**query)).images]


def number_of(study, question):
    return study.inspect().paths.index(question.path.name)


def references_in(study):
    paths = study.inspect().paths
    return [paths.index(case.path.name) for case in study.review.references()]


def test_filters_on_the_model_agree_with_its_predictions(study, images):
    inspection = study.inspect(with_model=True)
    predictions = study.probabilities(images)
    probs_by_path = dict(zip(predictions.paths, predictions.probs_nc, strict=True))
    for case in study.review.references():
        del probs_by_path[case.path.name]

    label_by_path = dict(zip(predictions.paths, predictions.label_n, strict=True))
    melanomas = [path for path in probs_by_path if label_by_path[path] == 0]
    melanomas.sort(key=lambda path: entropy(probs_by_path[path]), reverse=True)
    assert paths_found(inspection, predicted="mel") == melanomas

    middling = {path for path, probs in probs_by_path.items() if 0.2 <= probs[1] <= 0.9}
    assert set(paths_found(inspection, order=ProbabilityOf("nv"), between=(0.2, 0.9))) == middling


def test_filters_on_the_answers_agree_with_the_exports(study, truth):
    inspection = study.inspect()
    labels = labels_of(study)
    answers = answers_of(study)

    naevi = {path for path, row in labels.items() if row["label"] == "nv" and row["source"] == "expert"}
    assert set(paths_found(inspection, label="nv")) == naevi
    assert set(paths_found(inspection, status=Status.NONE)) == truth.keys() - labels.keys()
    new = {row["image"] for row in answers if row["role"] == "new"}
    assert set(paths_found(inspection, role=Role.NEW, expert="Expert")) == new
    by_name = paths_found(inspection, name="C-001", order=Order.PATH, descending=False)
    assert by_name == [f"synthetic-001{digit}.jpg" for digit in range(10)]

    controls = {row["image"] for row in answers if row["batch"] == "1" and row["role"] == "control"}
    assert controls
    assert set(paths_found(inspection, batch=1)[: len(controls)]) == controls
    assert select(inspection, Query(batch=1)).controls == len(controls)


def test_every_order_and_list_has_a_caption_and_works_with_or_without_the_model(study):
    keys = sort_keys(study.classes)
    assert len({wording.sort_title(key) for key in keys}) == len(keys)
    assert wording.LIST_TITLES.keys() == set(ReadyList)
    for inspection in (study.inspect(), study.inspect(with_model=True)):
        for key in keys:
            assert len(paths_found(inspection, order=key)) == 160
        for ready_list in set(ReadyList) - {ReadyList.WHOLE_POOL}:
            assert len(paths_found(inspection, ready_list=ready_list)) < 160


def test_an_images_details_give_its_answers_reason_neighbours_and_samples(study, truth):
    inspection = study.inspect(with_model=True)
    image = int(select(inspection, Query(batch=2, role=Role.NEW)).images[0])
    true_class = truth[inspection.paths[image]]
    details = details_of(inspection, image)

    assert [given.answer.value for given in details.answers] == [true_class]
    assert details.label.name == true_class
    assert wording.label_lines(details.label)[1].startswith(f"Rested, the expert would say {true_class} ")
    assert "of the default strategy. The model then gave " in wording.question_line(details.questions[0])

    unit_nd = inspection.model.unit_nd
    similarity = np.where(inspection.label >= 0, unit_nd @ unit_nd[image], -1)
    assert details.neighbours == np.argsort(-similarity)[1:5].tolist()
    assert [point.answers for point in study.uncertainty_history(image)] == [20, 40]
    samples_kc = study.samples_of(inspection, image)
    np.testing.assert_allclose(samples_kc.mean(0), inspection.probs_nc[image], atol=1e-5)


def test_images_of_one_class_lie_together_on_the_map(study, truth):
    inspection = study.inspect(with_model=True)
    places = inspection.places_n2
    classes = np.array([truth[path] for path in inspection.paths])
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    nearest = distances.argsort(1)[:, 1]
    assert (classes[nearest] == classes).mean() > 0.7


def test_nothing_gives_a_blinded_controls_class_away(study):
    inspection = study.inspect(with_model=True)
    controls = references_in(study)
    assert (inspection.label[controls] == -1).all()
    assert (inspection.predicted[controls] == -1).all()
    for key in (*Score, ProbabilityOf("mel"), Order.PREDICTED, Order.LABEL):
        assert np.isnan(sort_values(inspection, key)[controls]).all()
    for control in controls:
        details = details_of(inspection, control)
        assert details.label is None
        assert details.answers == []

    # An inspection that is unblinded without that being logged opens no door.
    unlogged = inspection.unblind(controls)
    for explain in (study.samples_of, study.heat_map):
        with pytest.raises(InputError, match="serve as a control"):
            explain(unlogged, controls[0])


def test_showing_a_control_retires_it(study, truth):
    controls = references_in(study)
    proficiency = study.feedback()
    study.review.reveal(controls, with_references=True)

    inspection = study.inspect(with_model=True)
    assert (inspection.label[controls] >= 0).all()
    assert study.samples_of(inspection, controls[0]).shape[1] == len(study.classes)
    assert all(case.retired for case in study.review.references())
    assert study.feedback() == proficiency
    asked_later = {number_of(study, question) for question in answer_truly(study, truth, 60)}
    assert asked_later.isdisjoint(controls)


def test_requested_images_come_first_and_their_answers_are_not_blind(study, truth):
    inspection = study.inspect()
    interrupted = study.next_question()
    labelled = select(inspection, Query(label="nv")).images[:2]
    unlabelled = select(inspection, Query(status=Status.NONE)).images[-2:]
    wanted = [*labelled, *unlabelled]
    study.review.reveal(wanted[1:])
    assert study.ask_next([*wanted, references_in(study)[0]]) == 4
    study.retrain()
    study.close()

    with Study.open(study.path) as reopened:
        assert [number_of(reopened, question) for question in answer_truly(reopened, truth, 4)] == wanted
        assert reopened.next_question() == interrupted
        rows = answers_of(reopened)
    assert [row["role"] for row in rows[-4:]] == ["repeat", "repeat", "new", "new"]
    assert [row["blind"] for row in rows] == ["true"] * 61 + ["false"] * 3


def test_a_check_that_was_not_blind_measures_nothing(create, cache, truth):
    study = create(cache=cache)
    checks = [question for question in answer_truly(study, truth, 60) if question.role == "check"]
    assert len(study.results().images) == len(checks)
    study.review.reveal([number_of(study, checks[0])])
    study.answer(checks[0], "nv")
    assert len(study.results().images) == len(checks) - 1


def test_the_ready_lists_find_what_was_planted(create, images, truth, cache, tmp_path):
    extra = tmp_path / "extra"
    extra.mkdir()
    Image.open(images / "synthetic-0003.jpg").transpose(Image.Transpose.ROTATE_90).reduce(2).save(extra / "copy.png")
    Image.effect_mandelbrot((300, 225), (-2, -1, 1, 1), 50).save(extra / "odd.png")
    wrong = "synthetic-0100.jpg"
    imported = dict(list(truth.items())[20:])
    imported[wrong] = wrong_class(truth[wrong], 1)

    study = create(cache=cache, checks=False)
    study.edit.add_images(extra)
    study.edit.import_labels(write_table(tmp_path / "labels.csv", imported.items()))
    flagged = study.next_question()
    study.flag(flagged)
    study.answer(flagged, "other")

    inspection = study.inspect(with_model=True)
    assert paths_found(inspection, ready_list=ReadyList.LIKELY_WRONG) == [wrong]
    near_duplicates = paths_found(inspection, ready_list=ReadyList.NEAR_DUPLICATES)
    assert set(near_duplicates) == {"synthetic-0003.jpg", f"{extra}/copy.png"}
    assert paths_found(inspection, ready_list=ReadyList.NOVEL, order=Score.NOVELTY)[0] == f"{extra}/odd.png"
    for ready_list in (ReadyList.FLAGGED, ReadyList.OTHER_DIAGNOSIS):
        (image,) = select(inspection, Query(ready_list)).images
        assert inspection.file_of(image)[0] == flagged.path


def test_the_heat_map_points_at_an_ink_mark_that_decides_the_class(create, images, truth, tmp_path):
    folder = tmp_path / "inked"
    folder.mkdir()
    names = list(truth)[:30]
    labels = {name: "inked" if index % 2 else "clean" for index, name in enumerate(names)}
    for name, label in labels.items():
        picture = Image.open(images / name).resize((224, 224))
        if label == "inked":
            ImageDraw.Draw(picture).ellipse((160, 32, 192, 64), "#3010a0")
        picture.save(folder / name)

    study = create(folder, ["clean", "inked"], reference=write_table(tmp_path / "t.csv", labels.items()))
    inked = study.inspect().paths.index(names[1])
    study.review.reveal([inked], with_references=True)
    support = study.heat_map(study.inspect(with_model=True), inked)
    assert np.unravel_index(support.argmax(), support.shape) == (1, 5)
