"""What pathology reports and the ISIC Archive say, and the class that it belongs to."""

import pytest

from bal_desktop.assets import asset
from bal_desktop.diagnoses import ClassMatcher, is_malignant, presets
from bal_desktop.diagnoses.hierarchy import named

SEVEN = list(presets()["The seven ISIC classes"])
ELEVEN = list(presets()["The eleven MILK10k classes"])


@pytest.mark.parametrize(
    ("text", "of_seven", "of_eleven", "of_two"),
    [
        ("Nodular BCC", "bcc", "bcc", "malignant"),
        ("BCC, nodular and superficial type", "bcc", "bcc", "malignant"),
        ("Compound naevus", "nv", "nv", "benign"),
        ("Intradermal melanocytic naevus", "nv", "nv", "benign"),
        ("Bowen’s disease", "akiec", "akiec", "malignant"),
        ("SCC in situ", "akiec", "akiec", "malignant"),
        ("Seborrhoeic keratosis, irritated", "bkl", "bkl", "benign"),
        ("Melanoma in situ", "mel", "mel", "malignant"),
        ("Lentigo maligna melanoma", "mel", "mel", "malignant"),
        ("Squamous cell carcinoma, Invasive", None, "sccka", "malignant"),
        ("Keratoacanthoma", None, "sccka", "malignant"),
        ("SCC", None, None, "malignant"),
        ("Merkel cell carcinoma", None, "mal_oth", "malignant"),
        ("Malignant", None, None, "malignant"),
    ],
)
def test_a_diagnosis_goes_to_the_finest_class_that_surely_covers_it(text, of_seven, of_eleven, of_two):
    assert ClassMatcher(SEVEN).class_of(text) == of_seven
    assert ClassMatcher(ELEVEN).class_of(text) == of_eleven
    assert ClassMatcher(["benign", "malignant"]).class_of(text) == of_two


@pytest.mark.parametrize(
    "text", ["no melanoma", "melanoma?", "nevus or melanoma", "possible BCC", "BCC/SCC", "melanoma excluded", "not mel"]
)
def test_a_doubt_or_a_denial_is_no_diagnosis(text):
    assert ClassMatcher(SEVEN).class_of(text) is None
    assert ClassMatcher(["benign", "malignant"]).class_of(text) is None


def test_a_coarse_class_never_swallows_a_fine_one():
    matcher = ClassMatcher(["benign", "melanoma", "malignant"])
    assert matcher.class_of("Melanoma in situ") == "melanoma"
    assert matcher.class_of("Nodular BCC") == "malignant"
    # Nothing says what a class of this name takes from the malignant ones.
    assert ClassMatcher(["benign", "MM thin", "malignant"]).class_of("Melanoma in situ") is None


def test_every_name_in_the_hierarchy_leads_to_its_own_line():
    lines = [line.strip() for line in asset("diagnoses.txt").read_text("utf-8").splitlines() if line[0] != "#"]
    for line in lines:
        names = line.split(" | ")
        assert {named(name).name for name in names} == {names[0]}
    for classes in presets().values():
        assert all(named(name) for entry in classes.values() for name in entry.covers)


def test_classes_are_known_as_malignant_or_benign():
    assert [name for name in ELEVEN if is_malignant(name)] == ["mel", "bcc", "akiec", "sccka", "mal_oth"]
    assert is_malignant("nv") is False
    assert is_malignant("class 3") is None
