"""DICOM files: the first frame as the picture that it is meant to show, and the patient as a group."""

import hashlib
import re
import warnings
from typing import BinaryIO

import numpy as np
from PIL import Image

from bal_desktop.errors import UnreadableImageError

PATIENT = "patient"
"""In the image's `info`: a hash of the id."""
_NOBODY = re.compile(r"(anon[a-z]*|unknown|none|n/?a|removed|patient_?id|id)?[\W0_]*", re.IGNORECASE)


def is_dicom(start: bytes) -> bool:
    return start[128:132] == b"DICM"


def read_dicom(file: BinaryIO, max_pixels: int) -> Image.Image:
    import pydicom  # Slow to import, and most studies have none.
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
    values, kind = pixels.pixel_array(file, index=0), tags.PhotometricInterpretation
    low, high = 0.0, 2.0**tags.BitsStored - 1
    if kind == "PALETTE COLOR":
        values = pixels.apply_color_lut(values, tags)[..., :3]
        high = 255.0 if values.max() <= 255 else 65535.0
    elif values.ndim == 2:
        values = pixels.apply_modality_lut(values, tags)
        if tags.get("WindowWidth") and "WindowCenter" in tags:
            centre, width = (float(np.ravel(tags[name].value)[0]) for name in ("WindowCenter", "WindowWidth"))
            low, high = centre - width / 2, centre + width / 2 - 1
        elif tags.BitsStored > 8 or tags.PixelRepresentation or "VOILUTSequence" in tags:
            values = pixels.apply_voi_lut(values, tags)
            low, high = float(values.min()), float(values.max())
    if values.dtype != np.uint8 or (low, high) != (0, 255):
        values = (
            ((values.astype(np.float32) - low) * (255 / max(high - low, 1e-6))).round().clip(0, 255).astype(np.uint8)
        )
    image = Image.fromarray(255 - values if kind == "MONOCHROME1" else values)
    image.info["icc_profile"] = (tags.get("OpticalPathSequence") or [tags])[0].get("ICCProfile") or tags.get(
        "ICCProfile"
    )
    # Anonymisers give everybody the same id, which would make the whole pool one group.
    if not _NOBODY.fullmatch(patient := str(tags.get("PatientID") or "").strip()):
        image.info[PATIENT] = hashlib.sha256(patient.encode()).hexdigest()[:20]
    return image
