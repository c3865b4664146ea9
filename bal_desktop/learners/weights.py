"""Getting the pretrained weights: the program's only use of the network."""

import hashlib
import io
import os
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from bal_desktop import preferences
from bal_desktop.errors import WeightsMissingError
from bal_desktop.progress import Progress, Stage
from bal_desktop.registry import DEFAULT_BACKBONE

REPOSITORY = f"timm/{DEFAULT_BACKBONE}"
REVISION = "4610ca143709d58a633b6397a74412c2c3842454"
FILE = "model.safetensors"
SHA256 = "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081"
_SOURCE = f"{FILE} from huggingface.co/{REPOSITORY}"

# huggingface_hub reads this once, when it is first imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def find_weights(progress: Progress) -> Path:
    folder = preferences.weights_folder()
    file = folder / FILE if folder else from_hub(REPOSITORY, FILE, progress, REVISION)
    try:
        with file.open("rb") as content:
            genuine = hashlib.file_digest(content, "sha256").hexdigest() == SHA256
    except OSError as error:
        raise WeightsMissingError(f"{file} cannot be read: {error.strerror}. Put {_SOURCE} there.") from error
    if not genuine:
        raise WeightsMissingError(f"{file} is damaged or is another model. Replace it with {_SOURCE}.")
    return file


def from_hub(repository: str, file: str, progress: Progress, revision: str = "main") -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
    from tqdm import tqdm

    if isinstance(cached := try_to_load_from_cache(repository, file, revision=revision), str):
        return Path(cached)
    bars: list[Any] = []
    sizes = [0]
    download: Future[str] = Future()

    class WatchedBar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})
            bars.append(self)

    def fetch() -> None:
        try:
            # This fails at once where there is no network; the download would retry for half a minute.
            sizes.append(get_hf_file_metadata(hf_hub_url(repository, file, revision=revision), token=False).size or 0)
            download.set_result(
                hf_hub_download(repository, file, revision=revision, token=False, tqdm_class=WatchedBar)
            )
        except Exception as error:
            download.set_exception(error)

    # A stalled connection cannot be interrupted, so it gets a thread that never holds up the program's exit.
    threading.Thread(target=fetch, daemon=True).start()
    while not wait([download], timeout=0.2).done:
        progress(Stage.DOWNLOADING, min(sizes[-1], max((int(bar.n) for bar in bars), default=0)), sizes[-1])
    if error := download.exception():
        remedy = (
            f"copy {_SOURCE} into a folder and name it as the weights folder"
            if repository == REPOSITORY
            else f"copy {FILE} and config.json from huggingface.co/{repository} into a folder and use that"
        )
        raise WeightsMissingError(
            "The model's weights are not on this computer and could not be downloaded. Labelling goes on in random "
            f"order. Connect to the internet once, or {remedy}."
        ) from error
    return Path(download.result())
