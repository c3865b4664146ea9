from PySide6.QtCore import Qt

from bal_desktop.gui.pages.start.new_study import TYPED


def test_a_new_user_mends_a_mistake_starts_a_study_and_finds_it_again(user, own_images, tmp_path):
    (own_images / "broken.jpg").write_text("no image")
    (tmp_path / "empty").mkdir()
    user.window.welcome.new.click()
    form = user.window.new_study
    form.images.setText(str(tmp_path / "empty"))
    form.preset.setCurrentText(TYPED)
    form.typed.setText("<b>mole</b>, R&D")
    form.folder.setText(str(tmp_path / "skin"))
    form.start.click()
    user.until(lambda: "is empty" in form.problem.text())
    form.images.setText(str(own_images))
    form.folder.setText(str(tmp_path / "skin"))
    form.start.click()
    user.seen()
    user.press("2")
    question = user.seen()
    assert user.space.study.classes == ("<b>mole</b>", "R&D")
    user.until(lambda: "Skipped files: 1" in user.banner)
    user.until(user.visit("Progress").skipped.stringList)
    assert user.visit("Progress").skipped.stringList()[0].startswith("broken.jpg: not a JPEG")
    user.choose("Close")
    recent = user.window.welcome.recent
    user.qtbot.mouseClick(recent.viewport(), Qt.LeftButton, pos=recent.visualItemRect(recent.item(0)).center())
    assert (user.seen(), user.space.study.answers) == (question, 1)


def test_a_folder_of_images_opens_the_form(user, own_images):
    user.window.open_path(own_images)
    assert user.window.new_study.isVisible()
    assert user.window.new_study.images.text() == str(own_images)


def test_a_study_that_is_open_elsewhere_is_explained(user, create):
    user.window.open_study(create().path)
    user.until(lambda: "already open" in user.banner)
    assert user.window.welcome.isVisible()


def test_the_demo_needs_no_files(user):
    user.window.welcome.demo.click()
    user.seen()
    user.until(lambda: not user.space.study.loop.is_scanning)
    assert user.space.study.settings.synthetic
    assert user.space.study.summary().images == 300
