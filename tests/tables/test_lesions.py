"""Ids that copy labels, and tables that disagree about a lesion."""

import shutil

import pytest
from helpers import ROOT, answer_truly, draw_noise, labels_of, run_sql, write_table

from bal_desktop import BalError, Study, TableFile
from bal_desktop.errors import AmbiguousTableError

NAMES = [f"IMG_{number}.jpg" for number in range(12)]


@pytest.fixture
def photos(tmp_path):
    for seed, name in enumerate(NAMES):
        draw_noise(tmp_path / "pool" / name, seed)
    return tmp_path / "pool"


@pytest.fixture
def table(tmp_path):
    def write(names=NAMES, **columns):
        file = tmp_path / f"table {len(list(tmp_path.glob('table*')))}.csv"
        return write_table(file, zip(names, *columns.values(), strict=False), ["image", *columns])

    return write


def lesions_of(study):
    pool = study.snapshot().pool
    views = {}
    for path, lesion in zip(pool.paths, pool.lesion, strict=True):
        views.setdefault(lesion, set()).add(path)
    return sorted(sorted(paths) for paths in views.values() if len(paths) > 1)


def shown(study, *names):
    labels = labels_of(study)
    return [(labels[name]["label"], labels[name]["status"], labels[name]["source"]) for name in names]


@pytest.mark.parametrize(
    "ids",
    [
        ["0"] * 3,
        ["n.a."] * 2,
        ["keine Angabe"] * 2,
        ["see 2023 log"] * 2,
        ["2.02601E+11"] * 2,
        ["1", "2", "3"] * 4,
        ["HAM_0000118"] * 12,
    ],
)
def test_ids_that_may_join_strangers_are_asked_about(create, photos, table, ids):
    file = table(lesion_id=ids)
    with pytest.raises(AmbiguousTableError, match="--doubtful-ids"):
        create(photos, groups=file)
    assert lesions_of(create(photos, groups=TableFile(file, doubtful_ids="apart"))) == []
    assert len(lesions_of(create(photos, groups=TableFile(file, doubtful_ids="join")))) == len(set(ids))


def test_numbers_that_rise_with_the_file_names_are_lesions(create, photos, table):
    assert len(lesions_of(create(photos, groups=table(lesion_id="001122334455")))) == 6
    with pytest.raises(AmbiguousTableError, match="placeholder"):
        create(photos, groups=table(lesion_id="000112233445"))


def test_small_ids_are_asked_about_where_an_unknown_column_may_be_the_patient(create, photos, table):
    with pytest.raises(AmbiguousTableError, match="differ under “Akte”"):
        create(photos, groups=table(Akte=["Smith", "Jones"], lesion_id=["L1", "L1"]))
    with pytest.raises(AmbiguousTableError, match="begins again"):
        create(photos, groups=table(lesion_id=["L1", "L2"] * 3))


def test_a_lesions_number_needs_its_patient(create, photos, table, tmp_path):
    ids = table(patient_id=["P1", "P1"], lesion_id="12")
    rows = [("P1", 1, "nv"), ("P7", 2, "mel")]
    histology = write_table(tmp_path / "histology.csv", rows, ["Akte", "lesion", "histology"])
    with pytest.raises(AmbiguousTableError, match="--group-column"):
        create(photos, groups=ids, reference=histology)
    assert list(labels_of(create(photos, groups=ids, reference=TableFile(histology, group_column="Akte")))) == NAMES[:1]


def test_lesion_1_of_one_table_is_not_that_of_another(create, photos, table):
    study = create(photos, groups=table(NAMES[:2], patient_id="AA", lesion_id="11"))
    study.edit.add_groups(table(NAMES[2:4], patient_id="BB", lesion_id="11"))
    assert lesions_of(study) == [NAMES[:2], NAMES[2:4]]

    study.edit.add_groups(table(NAMES[4:6], lesion_id=["L1", "L1"]))
    later = table(NAMES[6:8], lesion_id=["L1", "L1"])
    with pytest.raises(AmbiguousTableError, match="also in an earlier table"):
        study.edit.add_groups(later)
    study.edit.add_groups(TableFile(later, doubtful_ids="apart"))
    assert lesions_of(study) == [NAMES[:2], NAMES[2:4], NAMES[4:6], NAMES[6:8]]


def test_folder_names_serve_as_ids(create, tmp_path):
    paths = ["ann/arm/1.jpg", "ann/arm/2.jpg", "ann/leg/1.jpg", "bob/arm/1.jpg"]
    for seed, path in enumerate(paths):
        draw_noise(tmp_path / "pool" / path, seed)
    folders = TableFile(tmp_path / "pool", lesion_column="folder path", group_column="top folder", doubtful_ids="join")
    study = create(tmp_path / "pool", groups=folders)
    assert lesions_of(study) == [paths[:2]]
    assert len(set(study.snapshot().pool.group)) == 2


def test_histology_by_lesion_labels_every_view(create, photos, table, tmp_path):
    ids = table(lesion_id=["IL_4711", "IL_4711", "IL_4712"])
    histology = write_table(tmp_path / "histology.csv", [("IL_4711", "Nodular BCC")], ["lesion_id", "histology"])
    with pytest.raises(BalError, match="first add the table"):
        create(photos, reference=histology)
    labels = labels_of(create(photos, reference=histology, groups=ids))
    assert {name: row["label"] for name, row in labels.items()} == dict.fromkeys(NAMES[:2], "bcc")


def test_a_few_huge_groups_leave_the_batches_whole_and_the_controls_on(create, truth, reference, table):
    study = create(reference=reference, groups=table(truth, group=["case", "control"] * 80))
    asked = answer_truly(study, truth, 40)
    assert {question.batch for question in asked} == {1, 2}
    assert sum(question.role == "control" for question in asked) >= 4


def test_late_histology_relabels_its_whole_lesion(create, photos, table):
    study = create(photos, groups=table(lesion_id=["IL_4711"] * 3))
    paths = study.snapshot().pool.paths
    study.ask_next([paths.index(NAMES[0])])
    study.answer(study.next_question(), "nv")
    study.edit.add_references(table(NAMES[1:], dx=["mel"]))
    sources = ["same-lesion", "reference", "same-lesion"]
    assert shown(study, *NAMES[:3]) == [("mel", "settled", source) for source in sources]


def test_references_that_disagree_are_a_dispute_until_one_corrects_the_other(create, photos, table):
    study = create(photos, reference=table(dx=["mel", "nv"]))
    second = table(dx=["bcc", "nv"])
    study.edit.add_references(second)
    assert shown(study, *NAMES[:2]) == [("", "disputed", "reference"), ("nv", "settled", "reference")]
    assert [case.tables_disagree for case in study.review.disputed()] == [("bcc", "mel")]
    assert "different confirmed diagnoses" in study.summary().warnings[0]

    study.edit.add_references(TableFile(second, corrects=True))
    assert shown(study, NAMES[0]) == [("bcc", "settled", "reference")]
    assert study.summary().warnings == []


def test_references_that_disagree_on_a_lesion_are_settled_for_all_its_views(create, photos, table):
    study = create(photos, groups=table(lesion_id=["IL_4711"] * 3), reference=table(dx=["mel", "nv"]))
    assert shown(study, *NAMES[:3]) == [("", "disputed", "reference")] * 3
    study.review.correct_reference(study.review.references()[0], "mel")
    study.edit.add_references(table(NAMES[2:], dx=["bcc"]))
    assert shown(study, *NAMES[:3]) == [("mel", "settled", "reference")] * 3


def test_labels_that_disagree_are_a_dispute_that_a_reader_settles(create, photos, table):
    study = create(photos, labels=table(dx=["mel", "mel"]), tables=[TableFile(table(dx=["nv", "nv"]), uses=["labels"])])
    assert shown(study, *NAMES[:2]) == [("", "disputed", "imported")] * 2
    study.review.decide(next(case for case in study.review.disputed() if case.path.name == NAMES[0]), "nv")
    answer_truly(study, dict.fromkeys(NAMES, "bcc"), 11)
    assert [(label, source) for label, _, source in shown(study, *NAMES[:2])] == [("nv", "expert"), ("bcc", "expert")]


def test_undone_answers_and_predictions_are_no_labels(create, photos, table, tmp_path):
    first = create(photos)
    kept, _ = answer_truly(first, dict.fromkeys(NAMES, "mel"), 2)
    first.undo()
    first.export_answers(tmp_path / "answers.csv")
    assert list(labels_of(create(photos, labels=tmp_path / "answers.csv"))) == [kept.path.name]
    with pytest.raises(BalError, match="a model's predictions"):
        create(photos, labels=table(label=["mel"], p_mel=["0.9"], p_nv=["0.1"]))


def test_the_ids_of_a_study_of_format_1_are_checked(tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "1", tmp_path / "old")
    (database,) = (tmp_path / "old").glob("*/study.sqlite")
    run_sql(
        database,
        """
        DELETE FROM facts WHERE kind IN ('lesion', 'group');
        INSERT INTO facts SELECT id, 'lesion', 'n.a.' FROM images WHERE id < 3;
        INSERT INTO facts SELECT id, 'lesion', '1' FROM images WHERE id BETWEEN 3 AND 6;
        INSERT INTO facts SELECT id, 'group', 'patient ' || (id % 2) FROM images WHERE id BETWEEN 3 AND 6;
        """,
    )
    with Study.open(database.parent) as study:
        pool = study.snapshot().pool
        assert pool.lesion[:7].tolist() == [0, 1, 2, 3, 4, 3, 4]
        assert any("lesion id may join different lesions: 3" in warning for warning in study.summary().warnings)
        ids = write_table(tmp_path / "ids.csv", [(path, "IL_4711") for path in pool.paths[:3]], ["image", "lesion_id"])
        study.edit.add_groups(ids)
        assert study.snapshot().pool.lesion[:3].tolist() == [0, 0, 0]
        assert not any("lesion id" in warning for warning in study.summary().warnings)
