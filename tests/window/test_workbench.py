"""The Inspect, Results and Settings pages, each by the clicks that a researcher would make."""

import re

import numpy as np
import pytest
from helpers import answer_truly, answers_of, read_rows, tire, write_table
from PySide6.QtCore import QPoint, Qt
from scipy.stats import entropy

from bal_desktop.cli import main
from bal_desktop.gui.app.layout_memory import restore_geometry
from bal_desktop.gui.app.window import Window
from bal_desktop.registry import LEARNERS, STRATEGY_GROUP


@pytest.fixture
def study(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 45, retrain=True)
    return study


def visit_inspect(user):
    page = user.visit("Inspect")
    user.until(lambda: page.source.inspection is not None and page.inspection.has_scores)
    return page


def visit_results(user):
    page = user.visit("Results")
    user.until(lambda: page.report)
    return page


def click_tile(user, grid, place, modifier=Qt.KeyboardModifier.NoModifier):
    user.qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, modifier, grid.tile_rect(place).center())


def values_in(box):
    return [box.itemData(index) for index in range(box.count())]


def test_find_the_least_sure_melanomas_and_see_why(user, study, images):
    predictions = study.probabilities(images)
    controls = {case.path.name for case in study.review.references()}
    nats_by_path = {
        path: entropy(probs)
        for path, probs, label in zip(predictions.paths, predictions.probs_nc, predictions.label_n, strict=True)
        if label == 0 and path not in controls
    }
    user.open(study)
    page = visit_inspect(user)
    page.filters.predicted.setCurrentText("Melanoma")
    first_ten = [page.inspection.paths[image] for image in page.grid.images[:10]]
    assert first_ten == sorted(nats_by_path, key=nats_by_path.get, reverse=True)[:10]

    click_tile(user, page.grid, 1)
    details = page.details
    user.qtbot.keyClick(details.slider, Qt.Key.Key_PageUp)
    user.until(lambda: len(details.spread.samples_kc) == 64 and details.viewer.heat)
    assert details.name.text() == first_ten[1]
    figures = re.findall(r"is (\d\.\d\d)", details.uncertainty.text())
    total, models_part, images_part = [float(figure) for figure in figures]
    assert total == pytest.approx(nats_by_path[first_ten[1]], abs=0.006)
    assert models_part + images_part == pytest.approx(total, abs=0.011)

    neighbours = details.neighbours.grid.images
    assert len(neighbours) == 4
    click_tile(user, details.neighbours.grid, 2)
    user.until(lambda: details.name.text() == page.inspection.paths[neighbours[2]])


def test_only_the_tiles_that_were_on_screen_are_no_longer_blind(user, create, reference, cache, truth):
    study = create(reference=reference, cache=cache)
    user.open(study)
    page = user.visit("Inspect")
    user.until(lambda: len(page.grid.images))
    page.filters.order.setCurrentText("File name")
    user.until(lambda: page.inspection.has_scores)
    grid = page.grid

    on_screen = set()
    for scrolled_to in (0, 2000):
        grid.verticalScrollBar().setValue(scrolled_to)
        grid.viewport().repaint()
        for place, image in enumerate(grid.images):
            if grid.tile_rect(place).intersects(grid.viewport().rect()):
                on_screen.add(page.inspection.paths[image])
    user.visit("Label")

    study = user.space.study
    answer_truly(study, truth, 200)
    new = [row for row in answers_of(study) if row["role"] in ("new", "check")]
    references = {case.path.name for case in study.review.references()}
    assert 20 < len(on_screen) < 80
    assert {row["image"] for row in new if row["blind"] == "false"} == on_screen - references


def test_the_grid_selects_by_mouse_and_keys_and_keeps_its_place(user, study):
    user.open(study)
    page = visit_inspect(user)
    grid = page.grid
    assert page.details.image is None
    click_tile(user, grid, 2)
    click_tile(user, grid, 7, Qt.KeyboardModifier.ShiftModifier)
    assert grid.selected.tolist() == grid.images[2:8].tolist()
    user.qtbot.keyClick(grid, Qt.Key.Key_Right)
    assert page.details.image == grid.images[8]
    click_tile(user, grid, 0, Qt.KeyboardModifier.ControlModifier)
    chosen = grid.images[[0, 8]].tolist()
    assert page.count.text() == "160 images, 2 selected"

    grid.verticalScrollBar().setValue(900)
    user.space.study.change(mix="equal")
    user.until(lambda: "assume that all classes are equally common" in page.source.status)
    assert set(grid.selected) == set(chosen)
    assert grid.current == chosen[0]
    assert grid.verticalScrollBar().value() == 900

    page.filters.descending.setChecked(False)
    assert page.count.text() == "160 images"
    assert grid.verticalScrollBar().value() == 0


def test_a_batchs_controls_have_the_top_of_the_grid_to_themselves(user, study):
    batch = [row for row in answers_of(study) if row["batch"] == "1"]
    controls = sum(row["role"] == "control" for row in batch)
    user.open(study)
    page = visit_inspect(user)
    page.filters.batch.setCurrentText("1")
    for widths in ([230, 740, 380], [230, 480, 640]):
        page.panes.setSizes(widths)
        last_control = page.grid.tile_rect(controls - 1)
        first_other = page.grid.tile_rect(controls)
        assert first_other.top() > last_control.bottom()
        assert first_other.left() == page.grid.tile_rect(0).left()
    user.click(page.select_all)
    assert page.count.text() == f"{len(batch)} images, {len(batch)} selected"


def test_a_control_is_shown_only_once_that_is_asked_for(user, study, truth):
    name = study.review.references()[0].path.name
    user.open(study)
    page = visit_inspect(user)
    page.filters.name.setText(name)
    click_tile(user, page.grid, 0)
    assert not page.details.label.isVisible()
    assert not page.details.prediction.isVisible()

    page.details.unblind.click()
    user.until(lambda: len(page.details.spread.samples_kc) == 64)
    assert "from reference" in page.details.label.content.text()
    assert [case.path.name for case in user.space.study.review.references() if case.retired] == [name]


def test_find_the_labels_given_while_tired_and_ask_them_again(user, study, truth):
    answer_truly(study, truth, 15, retrain=True)  # After fewer good answers, the slips could be modest skill.
    tire(study, truth)
    new = [row for row in answers_of(study) if row["role"] in ("new", "check")]
    tired = {row["image"] for row in new if float(row["tired_probability"]) >= 0.5}
    assert len(tired) >= 4
    user.open(study)
    page = visit_inspect(user)
    page.filters.ready_list.setCurrentText("Given while tired")
    user.click(page.select_all)
    user.click(page.ask)

    user.answer(truth, len(tired))
    again = answers_of(user.space.study)[-len(tired) :]
    assert {row["image"] for row in again} == tired
    assert {row["role"] for row in again} == {"repeat"}
    assert {row["blind"] for row in again} == {"false"}


def test_a_box_on_the_map_filters_the_grid_and_the_layout_is_remembered(user, study):
    user.open(study)
    page = visit_inspect(user)
    user.click(page.show_map, QPoint(6, page.show_map.height() // 2))
    user.until(lambda: page.map.isVisible() and page.map.width() == page.grid.width())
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
    page = visit_inspect(user)
    assert page.panes.sizes() == sizes
    assert page.show_map.isChecked()

    user.window.close()
    later = Window()
    user.qtbot.addWidget(later)
    assert restore_geometry(later)


def test_write_the_report_and_predict_from_the_exported_model(user, study, dialogs, own_images, truth, tmp_path):
    user.open(study)
    page = visit_results(user)
    for kind in ("report", "model", "plots"):
        dialogs.append(tmp_path / kind)
        user.click(page.exports[kind])
        user.until(lambda kind=kind: f"Saved {tmp_path / kind}" in user.banner)
    accuracy, agreement = page.headline.text().splitlines()
    report = (tmp_path / "report.html").read_text("utf-8")
    assert accuracy in report
    assert agreement in report
    assert {"roc.png", "roc.svg", "reliability.png"} <= {file.name for file in (tmp_path / "plots").iterdir()}
    assert main(["predict", str(tmp_path / "model"), str(own_images), f"--out={tmp_path}/p.csv"]) == 0
    assert sum(row["label"] == truth[row["image"]] for row in read_rows(tmp_path / "p.csv")) >= 11


def test_a_cell_of_the_confusion_matrix_shows_its_images_and_retires_them(user, study):
    user.open(study)
    page = visit_results(user)
    review = user.space.study.review
    cell = page.table.item(1, 1)
    count = int(cell.text())
    user.click(page.table.viewport(), page.table.visualItemRect(cell).center())
    assert f"retires them as controls: {count}" in user.banner
    assert not any(case.retired for case in review.references())

    user.remedy("Show them")
    inspect = user.visit("Inspect")
    user.until(lambda: len(inspect.grid.images) == count)
    assert not inspect.inspection.blinded[inspect.grid.images].any()
    assert [case.reference for case in review.references() if case.retired] == ["nv"] * count


def test_an_operating_point_is_chosen_on_the_results_page(user, study):
    user.open(study)
    page = visit_results(user)
    page.form.point.setCurrentText("Melanocytic nevus")
    user.until(lambda: "set for 95% sensitivity" in page.basis.text())


def test_settings_classes_and_keys_are_changed_while_labelling(user, study):
    question = user.open(study)
    page = user.visit("Settings")
    page.method.strategy.setCurrentIndex(page.method.strategy.findData("margin"))
    page.method.apply.click()
    page.classes.keys["mel"].setText("2")
    page.classes.save_keys.click()
    assert "would be for both" in user.banner

    before_keys = user.space
    page.classes.keys["mel"].setText("m")
    page.classes.save_keys.click()
    user.until(lambda: user.space not in (None, before_keys))

    before_merge = user.space
    form = user.visit("Settings").classes
    form.merged.setCurrentText("bkl")
    form.merge.click()
    user.confirm()
    user.until(lambda: user.space not in (None, before_merge))
    assert user.space.study.classes == ("mel", "nv", "bcc")

    user.visit("Label")
    assert user.seen() == question
    user.press("m")
    assert user.space.study.answer_to(question) == "mel"
    changed = [row[3].partition(":")[0] for row in user.visit("Settings").log.rows]
    assert changed == ["keys", "classes", "keys", "strategy"]


def test_the_usual_learners_and_the_present_one_come_before_the_rest(user, create, own_images, cache):
    user.open(create(own_images, cache=cache, learner="head-ensemble"))
    box = user.visit("Settings").method.learner
    heading = None
    assert values_in(box)[:4] == ["default", "combined", "head-ensemble", heading]
    assert set(values_in(box)) == {*LEARNERS, heading}
    assert box.currentData() == "head-ensemble"


def test_a_plug_in_strategy_is_offered_and_stays_chosen_once_uninstalled(user, create, cache, tmp_path, monkeypatch):
    package = tmp_path / "site" / "mine-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    entry_points = package / "entry_points.txt"
    entry_points.write_text(f"[{STRATEGY_GROUP}]\nmine = bal_desktop.acquisition.strategies:choose_margin\n")
    monkeypatch.syspath_prepend(package.parent)

    user.open(create(cache=cache))
    form = user.visit("Settings").method
    form.strategy.setCurrentText("mine – From the package mine")
    form.apply.click()
    assert user.space.study.settings.strategy == "mine"

    entry_points.unlink()
    user.visit("Label")
    user.visit("Settings")
    assert form.strategy.currentText() == "mine – Not installed on this computer"
    form.batch_size.setValue(7)
    form.apply.click()
    assert user.space.study.settings.batch_size == 7
    assert user.space.study.settings.strategy == "mine"


def test_thirty_classes_fit_and_are_found_by_name_with_the_age_beside(user, create, own_images, cache, tmp_path):
    classes = [f"Diagnosis {number}" for number in range(29)] + ["Lentigo"]
    study = create(own_images, classes, cache=cache)
    ages = [(file.name, "<b>61") for file in own_images.iterdir()]
    study.edit.add_columns(write_table(tmp_path / "t.csv", ages, ["image", "age"]))
    study.change(shown_columns=["age"])

    question = user.open(study)
    assert user.page.side.facts.text() == "Age: <b>61"
    for widget in user.page.panel.buttons.by_answer.values():
        assert widget.visibleRegion().boundingRect() == widget.rect()
    for key in (Qt.Key.Key_Slash, "l", "e", Qt.Key.Key_Return):
        user.press(key)
    assert user.space.study.answer_to(question) == "Lentigo"
    assert user.space.study.answers == 1
