import pytest
from helpers import answer_truly, read_rows, write_table, wrong_class

from bal_desktop.gui.cut_dialog import CutDialog
from bal_desktop.gui.pages.readers.references import MEASURING


@pytest.fixture
def study(create, truth, reference, cache, tmp_path):
    """Ana has answered 60 cases. Bo has read 40 of them, and calls every melanoma a nevus. One is confirmed."""
    study = create(expert="Ana", reference=reference, cache=cache, fields=["management"])
    asked = answer_truly(study, truth, 60)
    paths = study.snapshot().pool.paths
    study.begin_sitting("Bo")
    mistaken = {name: wrong_class(label, int(label == "mel")) for name, label in truth.items()}
    answer_truly(study, mistaken, study.ask_next(paths.index(question.path.name) for question in asked[:40]))
    biopsied = next(q.path.name for q in asked if q.role == "new" and truth[q.path.name] == "mel")
    study.edit.add_references(write_table(tmp_path / "later.csv", [(biopsied, "mel")]))
    study.begin_sitting("Cy")
    return study


def test_who_said_what_opens_to_cases_that_are_logged_and_hides_controls(user, study, truth):
    user.open(study)
    page = user.visit("Readers")
    user.until(lambda: page.agreement)
    (pair,) = page.agreement.pairs
    assert page.pairs.rows[0][:2] == ["Ana and Bo", f"{pair.same} of {pair.cases}"]
    assert "no random sample" in page.alpha_basis.text()

    cases = page.table.cases[0, 1]
    assert {(case.first, case.second) for case in cases} == {("mel", "nv")}
    assert page.table.item(0, 1).text() == str(len(cases))
    user.click(page.table.viewport(), page.table.visualItemRect(page.table.item(0, 1)).center())
    user.until(lambda: page.dialog.viewer.shown_at)
    shown = [view for case in cases for view in case.views]
    assert 0 < len(shown) == len(page.dialog.table.rows) < len(cases)
    assert not (user.space.study.snapshot().pool.reference[[view.image for view in shown]] >= 0).any()
    page.dialog.close()

    # Cy's answer on the case that was on screen is not blind, and that on the next in the list still is.
    opened = user.space.study
    for view in shown[:2]:
        opened.ask_next([view.image])
        opened.answer(opened.next_question(), "mel")
    assert [own.cases for own in opened.agreement().pairs if own.readers == ("Ana", "Cy")] == [1]

    user.until(lambda: page.references.table.rows and page.references.table.rows[0][2] != MEASURING)
    name, own, model = page.references.table.rows[0]
    assert (name, own[:4]) == ("Ana", "100%")
    assert "%" in model
    page.field.setCurrentText("Management")
    page.field.activated.emit(1)
    user.until(lambda: page.agreement)
    assert page.alpha.text() == "Not yet measurable"
    assert not page.table.isVisible()


def test_the_dialog_tells_what_a_cut_keeps_and_exports_that(user, study, dialogs, tmp_path):
    user.open(study)
    user.choose("The more certain labels…")
    dialog = user.window.findChild(CutDialog)
    dialog.percent.setValue(100)
    user.until(dialog.export.isEnabled)
    assert dialog.kept.text().startswith("Keeps 25 of")
    dialogs.append(tmp_path / "certain.csv")
    user.click(dialog.export)
    user.confirm()
    user.until(lambda: "Left out for a confidence below 100%" in user.banner)
    assert [row["source"] for row in read_rows(tmp_path / "certain.csv")] == ["reference"] * 25
