"""A feature cache holds hours of work, and several studies may share it. Only damage empties it."""

import hashlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import draw_noise, run_sql

from bal_desktop.errors import CacheDamagedError
from bal_desktop.learners.backbone import Backbone
from bal_desktop.learners.device import Device
from bal_desktop.learners.features import Features, ImageFile
from bal_desktop.learners.pixels import Pixels
from bal_desktop.learners.pretrained import Pretrained
from bal_desktop.progress import Stage, silent
from bal_desktop.store.cache import FeatureCache


@pytest.fixture(params=["raw pixels", "JPEG pixels", "backbone"])
def features(request, tiny_backbone, tmp_path):
    """Features with the rows of three images."""
    if request.param == "backbone":
        encoder = Backbone(Pretrained(str(tiny_backbone), silent), Device.named("cpu"))
    else:
        encoder = Pixels(8 if request.param == "raw pixels" else 96)
    paths = [draw_noise(tmp_path / f"{seed}.png", seed) for seed in range(3)]
    files = [ImageFile(path, hashlib.sha256(path.read_bytes()).hexdigest()) for path in paths]
    features = Features(tmp_path, encoder)
    features.extract_missing(files, silent, Stage.READING)
    return features


def test_loading_no_rows_keeps_the_cache(features):
    assert len(features.load([])) == 0
    assert len(features.cache.hashes()) == 3


def test_a_wrong_call_or_a_lack_of_memory_keeps_the_cache(features, monkeypatch):
    with pytest.raises(sqlite3.ProgrammingError):
        features.load([object()])
    with pytest.raises(sqlite3.ProgrammingError):
        features.cache.add_features([("a hash", ["no", "bytes"])])
    with pytest.raises(sqlite3.IntegrityError):
        features.cache.add_projection("a key", None)

    def run_out_of_memory(rows):
        raise RuntimeError("can't allocate memory")

    monkeypatch.setattr(features.encoder, "decode", run_out_of_memory)
    with pytest.raises(RuntimeError, match="memory"):
        features.load(list(features.cached))
    assert len(features.cache.hashes()) == 3


@pytest.mark.parametrize("content", ["substr(content, 1, 100)", "7"], ids=["cut", "no bytes"])
def test_a_damaged_row_empties_the_cache(features, content, tmp_path):
    run_sql(next(tmp_path.glob("*.sqlite")), f"UPDATE features SET content = {content} WHERE rowid = 2")
    with pytest.raises(CacheDamagedError):
        features.load(list(features.cached))
    assert features.cache.hashes() == set()


def test_writers_that_start_a_cache_together_lose_no_row(tmp_path):
    file = tmp_path / "shared.sqlite"
    hashes = [str(number) for number in range(24)]
    with ThreadPoolExecutor(4) as writers:
        list(writers.map(lambda sha256: FeatureCache(file).add_features([(sha256, b"row")]), hashes))
    assert FeatureCache(file).hashes() == set(hashes)
