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
POLL_SECONDS = 0.2
_ORIGIN = f"{FILE} from huggingface.co/{REPOSITORY}"

# huggingface_hub reads this once, when it is first imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def find_weights(progress: Progress) -> Path:
    """Return the default backbone's checked weights: from the weights folder if one is named, and else from the hub.

    Raises:
        WeightsMissingError: They cannot be had, or their checksum is wrong.
    """
    folder = preferences.weights_folder()
    file = folder / FILE if folder else from_hub(REPOSITORY, FILE, progress, REVISION)
    try:
        with file.open("rb") as content:
            checksum = hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise WeightsMissingError(f"{file} cannot be read: {error.strerror}. Put {_ORIGIN} there.") from error
    if checksum != SHA256:
        raise WeightsMissingError(f"{file} is damaged or is another model. Replace it with {_ORIGIN}.")
    return file


def from_hub(repository: str, file: str, progress: Progress, revision: str = "main") -> Path:
    """Return a file of a Hugging Face repository from that library's cache, downloading it first if need be.

    Raises:
        WeightsMissingError: The download failed.
    """
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(repository, file, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    download = _Download(repository, file, revision)
    # A stalled connection cannot be interrupted, so it gets a thread that never holds up the program's exit.
    threading.Thread(target=download.run, daemon=True).start()
    while not wait([download.path], timeout=POLL_SECONDS).done:
        progress(Stage.DOWNLOADING, download.bytes_done(), download.size)
    error = download.path.exception()
    if error:
        raise WeightsMissingError(
            "The model's weights are not on this computer and could not be downloaded. Labelling goes on in random "
            f"order. Connect to the internet once, or {_offline_remedy(repository)}."
        ) from error
    return Path(download.path.result())


class _Download:
    """One download, which another thread can watch."""

    def __init__(self, repository: str, file: str, revision: str) -> None:
        self.path: Future[str] = Future()
        self.size = 0
        self._repository = repository
        self._file = file
        self._revision = revision
        self._bars: list[Any] = []

    def bytes_done(self) -> int:
        furthest = max((int(bar.n) for bar in self._bars), default=0)
        return min(self.size, furthest)

    def run(self) -> None:
        try:
            self.path.set_result(self._fetch())
        except Exception as error:
            self.path.set_exception(error)

    def _fetch(self) -> str:
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from tqdm import tqdm

        bars = self._bars

        class SilentBar(tqdm):  # type: ignore[misc]
            """The hub tells of its progress only to a progress bar. This one counts, and prints nothing."""

            def __init__(self, *args: Any, **options: Any) -> None:
                options.pop("name", None)
                options.update(file=io.StringIO(), disable=False)
                super().__init__(*args, **options)
                bars.append(self)

        # This fails at once where there is no network; the download would retry for half a minute.
        url = hf_hub_url(self._repository, self._file, revision=self._revision)
        self.size = get_hf_file_metadata(url, token=False).size or 0
        return hf_hub_download(self._repository, self._file, revision=self._revision, token=False, tqdm_class=SilentBar)


def _offline_remedy(repository: str) -> str:
    if repository == REPOSITORY:
        return f"copy {_ORIGIN} into a folder and name it as the weights folder"
    return f"copy {FILE} and config.json from huggingface.co/{repository} into a folder and use that"
