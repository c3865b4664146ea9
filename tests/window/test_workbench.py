"""The researcher's errands, each by the clicks that they would make."""

import re

import numpy as np
import pytest
from helpers import answer_truly, answers_of, read_rows, tire, write_table
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMessageBox
from scipy.stats import entropy

from bal_desktop.cli import main
from bal_desktop.gui.app.layout_memory import restore_geometry
from bal_desktop.gui.app.window import Window


@pytest.fixture
def study(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 45, retrain=True)
    return study


def inspect(user):
    page = user.visit("Inspect")
    user.until(lambda: page.source.seen and page.source.seen.model)
    return page


def test_find_the_least_sure_melanomas_and_see_why(user, study, images):
    found = study.probabilities(images)
    controls = {case.path.name for case in study.review.references()}
    doubt = {
        path: entropy(probs)
        for path, probs in zip(found.paths, found.probs_nc, strict=True)
        if probs.argmax() == 0 and path not in controls
    }
    user.open(study)
    page = inspect(user)
    page.filters.boxes["predicted"].setCurrentText("Melanoma")
    ten = [page.seen.snapshot.pool.paths[image] for image in page.grid.images[:10]]
    assert ten == sorted(doubt, key=doubt.get, reverse=True)[:10]
    user.click(page.grid.viewport(), page.grid.tile_rect(1).center())
    user.qtbot.keyClick(page.details.slider, Qt.Key.Key_PageUp)
    user.until(lambda: len(page.details.spread.samples_kc) == 64 and page.details.viewer.heat)
    total, model, image = map(float, re.findall(r"(?:is) (\d\.\d\d)", page.details.split.text()))
    assert (page.details.name.text(), total) == (ten[1], pytest.approx(doubt[ten[1]] / np.log(2), abs=0.006))
    assert model + image == pytest.approx(total, abs=0.011)
    assert len(page.details.neighbours.images) == 4


def test_find_the_labels_given_while_tired_and_ask_them_again(user, study, truth):
    tire(study, truth)
    tired = {
        row["image"] for row in answers_of(study) if float(row["tired_probability"]) >= 0.5 and row["role"] == "new"
    }
    user.open(study)
    page = inspect(user)
    page.filters.ready_list.setCurrentText("Given while tired")
    user.click(page.select_all)
    user.qtbot.wait(50)
    user.click(page.ask)
    user.answer(truth, len(tired))
    again = answers_of(user.space.study)[-len(tired) :]
    assert len(tired) >= 4
    assert {(row["image"], row["role"], row["blind"]) for row in again} == {(name, "repeat", "false") for name in tired}


def test_write_the_report_and_predict_from_the_exported_model(user, study, dialogs, own_images, truth, tmp_path):
    user.open(study)
    page = user.visit("Results")
    user.until(lambda: page.results)
    for kind in ("report", "model", "plots"):
        dialogs.append(tmp_path / kind)
        user.click(page.exports[kind])
        user.until(lambda kind=kind: f"Saved {tmp_path / kind}" in user.banner)
    assert page.headline.text() in (tmp_path / "report.html").read_text("utf-8")
    assert {"roc.png", "roc.svg", "reliability.png"} <= {file.name for file in (tmp_path / "plots").iterdir()}
    assert main(["predict", str(tmp_path / "model"), str(own_images), f"--out={tmp_path}/p.csv"]) == 0
    assert sum(row["label"] == truth[row["image"]] for row in read_rows(tmp_path / "p.csv")) >= 11


def test_a_cell_of_the_confusion_matrix_shows_its_images_and_retires_them(user, study, truth):
    user.open(study)
    page = user.visit("Results")
    user.until(lambda: page.results)
    count = int(page.table.item(1, 1).text())
    user.click(page.table.viewport(), page.table.visualItemRect(page.table.item(1, 1)).center())
    assert not any(case.retired for case in user.space.study.review.references())
    user.remedy("Show them")
    user.until(lambda: len(user.space.inspect.grid.images) == count)
    retired = [case for case in user.space.study.review.references() if case.retired]
    assert [case.reference for case in retired] == ["nv"] * count
    user.visit("Results").form.point.setCurrentText("Melanocytic nevus")
    user.until(lambda: "set for 95% sensitivity" in page.basis.text())


def test_a_box_on_the_map_filters_the_grid_and_the_layout_is_remembered(user, study):
    user.open(study)
    page = inspect(user)
    user.click(page.show_map, QPoint(6, page.show_map.height() // 2))
    user.qtbot.wait(50)
    corner = QPoint(page.map.width() // 2, page.map.height())
    user.qtbot.mousePress(page.map, Qt.MouseButton.LeftButton, pos=QPoint(1, 1))
    user.qtbot.mouseMove(page.map, corner)
    user.qtbot.mouseRelease(page.map, Qt.MouseButton.LeftButton, pos=corner)
    assert 0 < len(page.grid.images) < 160
    assert set(page.grid.images) == set(np.flatnonzero(page.map.points()[:, 0] <= corner.x()))
    page.panes.setSizes([300, 600, 450])
    sizes = page.panes.sizes()
    user.choose("Close")
    user.open(study)
    assert (inspect(user).panes.sizes(), user.space.inspect.show_map.isChecked()) == (sizes, True)
    user.window.close()
    user.qtbot.addWidget(later := Window())
    assert restore_geometry(later)


def test_settings_classes_and_keys_are_changed_while_labelling(user, study):
    question = user.open(study)
    page = user.visit("Settings")
    page.method.strategy.setCurrentIndex(page.method.strategy.findData("margin"))
    page.method.apply.click()
    page.classes.keys["mel"].setText("2")
    page.classes.save_keys.click()
    assert "would be for both" in user.banner
    page.classes.keys["mel"].setText("m")
    for step in (
        lambda form: form.save_keys.click(),
        lambda form: (
            form.merge.click() or user.window.findChild(QMessageBox).button(QMessageBox.StandardButton.Ok).click()
        ),
    ):
        before = user.space
        before.settings.classes.merged.setCurrentText("bkl")
        step(before.settings.classes)
        user.until(lambda before=before: user.space not in (None, before))
    assert user.space.study.classes == ("mel", "nv", "bcc")
    user.visit("Label")
    assert user.seen() == question
    user.press("m")
    assert user.space.study.answer_to(question) == "mel"
    assert [row[3].partition(":")[0] for row in user.visit("Settings").log.rows] == [
        "keys",
        "classes",
        "keys",
        "strategy",
    ]


def test_thirty_classes_fit_and_are_found_by_name_with_the_age_beside(user, create, own_images, cache, tmp_path):
    study = create(own_images, [f"Diagnosis {number}" for number in range(29)] + ["Lentigo"], cache=cache)
    study.edit.add_columns(
        write_table(tmp_path / "t.csv", [(file.name, "<b>61") for file in own_images.iterdir()], ["image", "age"])
    )
    study.change(shown_columns=["age"])
    question = user.open(study)
    assert user.page.metadata_for.details.text() == "age: <b>61"
    assert all(
        widget.visibleRegion().boundingRect() == widget.rect() for widget in user.page.panel.buttons.by_answer.values()
    )
    for key in (Qt.Key.Key_Slash, "l", "e", Qt.Key.Key_Return):
        user.press(key)
    assert (user.space.study.answer_to(question), user.space.study.answers) == ("Lentigo", 1)
