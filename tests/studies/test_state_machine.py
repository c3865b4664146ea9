"""Any sequence of answers, edits, file changes and accidents leaves a study agreeing with a plain model of it."""

import itertools
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from helpers import answers_of, draw_noise, labels_of, tag_jpeg, write_table
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from bal_desktop import Study, TableFile

picks = st.integers(0, 1000)


@dataclass
class Given:
    question: object
    picture: int
    answer: str
    sitting: int
    undone: bool = False


def pick(items, index):
    return sorted(items)[index % len(items)]


class StudyMachine(RuleBasedStateMachine):
    """Pictures go by the seed they were drawn from. With the policy `trust`, a label is its image's last answer."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.pool = self.root / "pool"
        self.fresh = itertools.count()
        self.picture_in = {}
        for _ in range(10):
            self.draw(f"{next(self.fresh)}.jpg")
        self.classes = ["a", "b", "c"]
        self.study = Study.create(self.root / "study", self.pool, self.classes, policy="trust", batch_size=3)
        self.database = self.study.path / "study.sqlite"
        self.study.begin_sitting()
        self.sitting = 1
        self.given = []
        self.undoable = []
        self.redoable = []
        self.discarded = {}
        self.references = {}
        self.older_databases = [self.database.read_bytes()]

    def teardown(self):
        self.study.close()
        shutil.rmtree(self.root)

    def draw(self, name):
        self.picture_in[name] = next(self.fresh)
        draw_noise(self.pool / name, self.picture_in[name])

    def give(self, question, picture, index):
        given = Given(question, picture, pick([*self.classes, "other"], index), self.sitting)
        self.study.answer(question, given.answer)
        self.given.append(given)
        self.undoable.append(given)
        self.redoable.clear()

    def reopen(self, accident=lambda: None):
        self.study.close()
        accident()
        self.study = Study.open(self.study.path)

    @rule(answers=st.lists(picks, min_size=1, max_size=4))
    def answer(self, answers):
        for index in answers:
            if question := self.study.next_question():
                self.give(question, self.picture_in[question.path.name], index)

    @precondition(lambda self: self.undoable)
    @rule(index=picks)
    def answer_again(self, index):
        earlier = self.undoable[index % len(self.undoable)]
        # A question's number belongs to one database, so it is looked up again through its batch.
        for question in self.study.batch_of(earlier.question):
            if self.picture_in.get(question.path.name) == earlier.picture and self.is_unchanged(question):
                self.give(question, earlier.picture, index)

    def is_unchanged(self, question):
        self.study.edit.add_images()
        return question in self.study.batch_of(question)

    @rule()
    def undo(self):
        assert (self.study.undo() is not None) == bool(self.undoable)
        if self.undoable:
            self.redoable.append(self.undoable.pop())
            self.redoable[-1].undone = True

    @rule()
    def redo(self):
        assert (self.study.redo() is not None) == bool(self.redoable)
        if self.redoable:
            self.undoable.append(self.redoable.pop())
            self.undoable[-1].undone = False

    @rule()
    def rest(self):
        self.study.begin_sitting()
        self.sitting += 1

    @precondition(lambda self: self.given)
    @rule(index=picks)
    def discard_or_restore(self, index):
        sitting = self.given[index % len(self.given)].sitting
        if self.discarded.pop(sitting, None):
            self.study.review.restore(sitting=sitting)
        else:
            self.study.review.discard(sitting=sitting)
            self.discarded[sitting] = {order for order, given in enumerate(self.given) if given.sitting == sitting}

    @rule(index=picks, kind=st.sampled_from(["add", "rename", "merge"]))
    def edit_classes(self, index, kind):
        old = pick(self.classes, index)
        new = f"class {next(self.fresh)}"
        if kind == "add":
            self.study.edit.add_class(new)
            self.classes.append(new)
            return
        if kind == "merge" and len(self.classes) > 2:
            self.classes.remove(old)
            new = self.classes[0]
            self.study.edit.merge_classes(old, new)
        else:
            self.classes[self.classes.index(old)] = new
            self.study.edit.rename_class(old, new)
        for given in self.given:
            given.answer = new if given.answer == old else given.answer
        self.references = {picture: new if name == old else name for picture, name in self.references.items()}

    @rule(index=picks)
    def add_reference(self, index):
        name = pick(self.picture_in, index)
        self.references[self.picture_in[name]] = pick(self.classes, index)
        self.study.edit.add_images()
        table = write_table(self.root / "known.csv", [(name, pick(self.classes, index))])
        self.study.edit.add_references(TableFile(table, corrects=True))

    @rule(index=picks, kind=st.sampled_from(["add", "replace", "tag", "rename", "swap", "copy", "delete"]))
    def change_files(self, index, kind):
        name = pick(self.picture_in, index)
        other = pick(self.picture_in, index + 1)
        new = f"{next(self.fresh)}.jpg"
        if kind in ("add", "replace"):
            self.draw(new if kind == "add" else name)
        elif kind == "tag":
            tag_jpeg(self.pool / name, new)
        elif kind == "rename":
            self.move(name, new)
        elif kind == "swap" and other != name:
            self.move(name, new)
            self.move(other, name)
            self.move(new, other)
        elif kind == "copy":
            shutil.copyfile(self.pool / name, self.pool / new)
            self.picture_in[new] = self.picture_in[name]
        elif kind == "delete" and other != name:
            (self.pool / name).unlink()
            del self.picture_in[name]

    def move(self, name, new):
        (self.pool / name).rename(self.pool / new)
        self.picture_in[new] = self.picture_in.pop(name)

    @rule()
    def close_and_open(self):
        self.reopen(lambda: self.older_databases.append(self.database.read_bytes()))
        assert self.study.recovery is None

    @rule(index=picks)
    def put_an_older_database_in_place(self, index):
        self.reopen(lambda: self.database.write_bytes(self.older_databases[index % len(self.older_databases)]))

    @rule()
    def cut_the_power_damage_and_restore(self):
        """The backups are those from before closing, so the journal has to supply the rest."""
        backups = self.study.path / "backups"
        self.study.edit.add_images()
        earlier = {file: file.read_bytes() for file in sorted(backups.glob("*.sqlite"))[-1:]}

        def accident():
            for file in backups.glob("*.sqlite") if earlier else ():
                file.unlink()
            for file, content in earlier.items():
                file.write_bytes(content)
            self.database.write_bytes(b"damaged")
            assert Study.restore(self.study.path).missing == 0

        self.reopen(accident)

    @invariant()
    def exports_agree_with_the_model(self):
        # A reader beside the writer, so that the writer meets changed files by itself.
        with Study.open(self.study.path, read_only=True) as reader:
            assert list(reader.classes) == self.classes
            rows = answers_of(reader)
            labels = {name: row["label"] for name, row in labels_of(reader).items() if row["label"]}

        assert [row["answer"] for row in rows] == [given.answer for given in self.given]
        for row, given in zip(rows, self.given, strict=True):
            is_there = given.picture in self.picture_in.values()
            assert self.picture_in.get(row["image"]) == (given.picture if is_there else None)

        standing = {
            (given.question.batch, given.picture): order for order, given in enumerate(self.given) if not given.undone
        }
        counting = sorted(set(standing.values()).difference(*self.discarded.values()))
        assert [order for order, row in enumerate(rows) if row["withdrawn"] == "false"] == counting

        answered = {
            self.given[order].picture: self.given[order].answer
            for order in counting
            if self.given[order].answer != "other"
        }
        label_of = answered | self.references
        assert labels == {name: label_of[picture] for name, picture in self.picture_in.items() if picture in label_of}


TestStudyMachine = StudyMachine.TestCase
TestStudyMachine.settings = settings(max_examples=25, stateful_step_count=30)
