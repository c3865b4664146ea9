import os
import shutil
from pathlib import Path

import pytest
from helpers import DATA, write_table
from hypothesis import settings

from bal_desktop import Study
from bal_desktop.demo.practice import CLASSES, draw_practice_images, first_of_each_class

os.environ["QT_QPA_PLATFORM"] = "offscreen"
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Each core already has a worker. torch is not loaded yet.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("BAL_DESKTOP_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def practice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("practice")
    return folder, draw_practice_images(folder, 160)


@pytest.fixture(scope="session")
def images(practice):
    return practice[0]


@pytest.fixture(scope="session")
def truth(practice):
    return practice[1]


@pytest.fixture(scope="session")
def reference(truth, tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("tables") / "reference.csv", first_of_each_class(truth, 6))


@pytest.fixture(scope="session")
def cache(images, tmp_path_factory):
    """The real backbone's features of the practice images, computed once.

    Name a folder in BAL_DESKTOP_TEST_CACHE to keep them between runs.
    """
    folder = Path(os.environ.get("BAL_DESKTOP_TEST_CACHE") or tmp_path_factory.mktemp("cache"))
    with Study.create(tmp_path_factory.mktemp("warm"), images, CLASSES, cache=folder) as study:
        study.retrain()
    return folder


@pytest.fixture
def own_images(images, truth, tmp_path):
    """Twelve images that the test may change."""
    folder = tmp_path / "photos"
    folder.mkdir()
    for name in list(truth)[:12]:
        shutil.copy(images / name, folder)
    return folder


@pytest.fixture
def create(tmp_path, images):
    opened = []

    def create(folder=images, classes=CLASSES, **options):
        opened.append(Study.create(tmp_path / f"study {len(opened)}", folder, classes, **options))
        return opened[-1]

    yield create
    for study in opened:
        study.close()


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("the public data is not beside this clone")
    return DATA


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A folder with a very small timm model."""
    import timm

    folder = tmp_path_factory.mktemp("backbone")
    model = timm.create_model(
        "test_resnet.r160_in1k", pretrained=True, pretrained_cfg_overlay={"input_size": (3, 64, 64)}
    )
    timm.models.save_for_hf(model, folder, safe_serialization=True)
    return folder
