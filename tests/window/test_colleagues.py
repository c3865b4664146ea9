"""Sending, answering elsewhere and merging, by clicks."""

from colleague_helpers import answer, copy_of, make_clinic, name_of, true_class
from helpers import answers_of

from bal_desktop.gui.app.sign_in import SignIn
from bal_desktop.gui.colleagues.merge_dialog import MergeDialog
from bal_desktop.gui.colleagues.merges_dialog import MergesDialog
from bal_desktop.gui.colleagues.send_dialog import SendDialog


def open_without_learning(user, study):
    user.open(study)
    user.choose("Pause or resume learning")


def dialog_of(user, kind):
    user.until(lambda: user.space.findChild(kind))
    return user.space.findChild(kind)


def test_cases_are_sent_answered_merged_and_the_merge_discarded(user, tmp_path, dialogs):
    study = make_clinic(tmp_path, expert="Ann")
    answer(study, 10)
    open_without_learning(user, study)
    folder = tmp_path / "for Ben"
    dialogs += [folder] * 3
    user.choose("Send to a colleague…")
    dialog = dialog_of(user, SendDialog)
    assert not dialog.ok.isEnabled()
    dialog.name.setCurrentText("Ben")
    dialog.number.setValue(3)
    user.until(lambda: dialog.count.text() == "Cases to send: 3")
    user.click(dialog.ok)
    user.until(lambda: "burnt into a picture" in user.banner)

    user.activate()
    user.window.open_study(folder)
    user.until(lambda: user.space and user.space.study.path == folder)
    assert "3 cases left for Ben" in user.banner
    for _ in range(3):
        wrong = true_class(name_of(user.seen()) + 1)
        user.press(user.page.panel.buttons.by_answer[wrong].key)
    user.until(lambda: "send its whole folder back" in user.page.viewer.message)

    open_without_learning(user, study)
    user.choose("Merge a colleague’s answers…")
    user.click(dialog_of(user, MergeDialog).ok)
    user.until(lambda: user.banner == "Merged 3 answers by Ben. The Review page has 3 cases to decide.")
    assert user.space.study.loop.is_paused
    user.activate()
    review = user.visit("Review")
    user.until(lambda: len(review.disputes) == 3)
    user.choose("Earlier merges…")
    dialog = dialog_of(user, MergesDialog)
    assert dialog.table.rows[0][3:] == ["3 by Ben", "counts"]
    user.click(dialog.toggle)
    user.until(lambda: user.banner == "Merge 1 is discarded.")
    assert user.space.study.review.disputed() == []
    user.choose("Merge a colleague’s answers…")
    user.click(dialog_of(user, MergeDialog).ok)
    user.until(lambda: user.banner.startswith("Merged 3 answers by Ben."))


def test_a_clash_and_another_class_must_be_answered_before_merging(user, tmp_path, dialogs):
    study = make_clinic(tmp_path, expert="Ann")
    with copy_of(study, "copy") as copy:
        copy.edit.add_class("d")
        answer(copy, 1, "d")
    answer(study, 4)
    open_without_learning(user, study)
    dialogs.append(copy.path)
    user.choose("Merge a colleague’s answers…")
    dialog = dialog_of(user, MergeDialog)
    dialog.reader_boxes["Ann"].setCurrentText("Ben")
    assert not dialog.ok.isEnabled()
    dialog.class_boxes["d"].setCurrentIndex(2)
    user.click(dialog.ok)
    user.until(lambda: user.banner.startswith("Merged"))
    assert [row["answer"] for row in answers_of(user.space.study) if row["expert"] == "Ben"] == ["c"]

    user.space.reader.button.click()
    sign_in = dialog_of(user, SignIn)
    sign_in.percent.setValue(50)
    sign_in.name.setCurrentText("Cy")
    sign_in.accept()
    assert (user.space.study.expert, user.space.study.overlap) == ("Cy", 0.5)
