"""DICOM files: the first frame as the picture that it is meant to show, and the patient as a group.

pydicom is slow to import and most studies have no DICOM, so the functions that need it import it themselves.
"""

import hashlib
import re
import warnings
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bal_desktop.errors import UnreadableImageError

if TYPE_CHECKING:
    from pydicom import Dataset

PREAMBLE_BYTES = 132
"""How much of a file `is_dicom` needs."""
PATIENT = "patient"
"""The key in an image's `info` for a hash of the patient's id."""
STORED_PIXELS = "stored pixels"
"""The key there for the pixels before any window or palette is applied."""
_PLACEHOLDER_ID = re.compile(r"(anon[a-z]*|unknown|none|n/?a|removed|patient_?id|id)?[\W0_]*", re.IGNORECASE)


def is_dicom(start: bytes) -> bool:
    """Tell from the first bytes of a file whether it is DICOM."""
    return start[128:PREAMBLE_BYTES] == b"DICM"


def read_dicom(file: BinaryIO, max_pixels: int) -> Image.Image:
    """Decode the first frame to 8 bits, with its colour profile and its patient in the image's `info`."""
    import pydicom
    from pydicom import pixels

    # Its warnings quote the values of tags, which can be a patient's name.
    warnings.filterwarnings("ignore", module="pydicom")
    tags = pydicom.dcmread(file, stop_before_pixels=True)
    if not tags.get("Rows"):
        raise UnreadableImageError("a DICOM file without an image")
    if tags.Rows * tags.Columns > max_pixels:
        raise Image.DecompressionBombError
    if not pixels.get_decoder(tags.file_meta.TransferSyntaxUID).is_available:
        raise UnreadableImageError("DICOM with a compression that cannot be read; export it uncompressed or as JPEG")

    file.seek(0)
    stored = pixels.pixel_array(file, index=0)
    image = Image.fromarray(_displayed(stored, tags))
    image.info["icc_profile"] = _colour_profile(tags)
    image.info[STORED_PIXELS] = stored
    patient = str(tags.get("PatientID") or "").strip()
    # Anonymisers give everybody the same id, which would make the whole pool one group.
    if not _PLACEHOLDER_ID.fullmatch(patient):
        image.info[PATIENT] = hashlib.sha256(patient.encode()).hexdigest()[:20]
    return image


def _displayed(values: NDArray[Any], tags: "Dataset") -> NDArray[np.uint8]:
    """Apply the palette or the grey window that the tags state, and scale the result to 8 bits."""
    from pydicom import pixels

    black = 0.0
    white = 2.0**tags.BitsStored - 1
    if tags.PhotometricInterpretation == "PALETTE COLOR":
        values = pixels.apply_color_lut(values, tags)[..., :3]
        white = 255.0 if values.max() <= 255 else 65535.0
    elif values.ndim == 2:
        values = pixels.apply_modality_lut(values, tags)
        if tags.get("WindowWidth") and "WindowCenter" in tags:
            # A file may offer several windows, of which the first is the default.
            centre = float(np.ravel(tags.WindowCenter)[0])
            width = float(np.ravel(tags.WindowWidth)[0])
            black = centre - width / 2
            white = centre + width / 2 - 1
        elif tags.BitsStored > 8 or tags.PixelRepresentation or "VOILUTSequence" in tags:
            values = pixels.apply_voi_lut(values, tags)
            black = float(values.min())
            white = float(values.max())

    if values.dtype != np.uint8 or black != 0 or white != 255:
        scaled = (values.astype(np.float32) - black) * (255 / max(white - black, 1e-6))
        values = scaled.round().clip(0, 255).astype(np.uint8)
    if tags.PhotometricInterpretation == "MONOCHROME1":
        values = 255 - values
    return values


def _colour_profile(tags: "Dataset") -> Any:
    """Return the ICC profile of the first optical path, or else that of the file, or None."""
    optical_paths = tags.get("OpticalPathSequence")
    if optical_paths and optical_paths[0].get("ICCProfile"):
        return optical_paths[0].ICCProfile
    return tags.get("ICCProfile")
