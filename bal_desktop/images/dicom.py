"""DICOM files: the first frame as the picture that it is meant to show, and the patient as a group.

pydicom is slow to import and most studies have no DICOM, so the functions that need it import it themselves.
"""

import hashlib
import io
import re
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from bal_desktop.errors import UnreadableImageError
from bal_desktop.images.colour import ADOBE_RGB, DISPLAY_P3, PROPHOTO, profile_of
from bal_desktop.images.dicom_frame import PIXEL_KEYWORDS, Frame, first_frame
from bal_desktop.images.dicom_tags import first_item, integer, number, numbers, read_tags, text, transfer_syntax, value
from bal_desktop.images.formats import DAMAGED, check_size, unsupported
from bal_desktop.images.samples import Bytes, Samples, extremes, scaled, to_eight_bits
from bal_desktop.images.stored import Stored

if TYPE_CHECKING:
    from pydicom import Dataset

MAX_PIXEL_ASPECT = 4
"""Pixels that are said to be more oblong than this are taken to be square."""
_PLACEHOLDER_ID = re.compile(r"(anon[a-z]*|unknown|none|n/?a|removed|patient_?id|id)?[\W0_]*", re.IGNORECASE)
_COLOUR_SPACES = {"ADOBERGB": ADOBE_RGB, "DISPLAYP3": DISPLAY_P3, "ROMMRGB": PROPHOTO}


def read_dicom(content: bytes) -> Stored:
    """Decode the first frame."""
    tags = read_tags(io.BytesIO(content))
    if not any(value(tags, keyword) for keyword in PIXEL_KEYWORDS):
        raise _no_pixels(tags)
    check_size(integer(tags, "Columns"), integer(tags, "Rows"))
    frame = first_frame(tags)
    if frame.colours == "RGB":
        shown = to_eight_bits(frame.samples, frame.bits)
    elif frame.colours == "PALETTE COLOR":
        shown = _from_palette(frame.samples, tags)
    else:
        shown = _from_grey(frame, tags)

    optical_path = first_item(tags, "OpticalPathSequence")
    profile = value(optical_path, "ICCProfile") or value(tags, "ICCProfile")
    space = _COLOUR_SPACES.get(text(optical_path, "ColorSpace") or text(tags, "ColorSpace"))
    return Stored(
        image=_with_square_pixels(Image.fromarray(shown), tags),
        samples=frame.samples,
        profile=profile if isinstance(profile, bytes) else None,
        named_profile=profile_of(space) if space else None,
        patient=_patient(tags),
    )


def _no_pixels(tags: "Dataset") -> UnreadableImageError:
    """Return the error for a file without pixel data: a report or the like, or an image that lost its end."""
    from pydicom.uid import UID

    if "PixelDataProviderURL" in tags:
        return unsupported("a DICOM file whose pixels are on a server")
    kind = UID(text(tags.file_meta, "MediaStorageSOPClassUID") or text(tags, "SOPClassUID")).name
    if "Image Storage" in kind or not kind:
        return UnreadableImageError(DAMAGED)
    return UnreadableImageError("a DICOM file without an image")


def _with_square_pixels(image: Image.Image, tags: "Dataset") -> Image.Image:
    """Stretch a picture whose pixels are not square, as those of a video camera may be."""
    sides = numbers(tags, "PixelSpacing") or numbers(tags, "PixelAspectRatio")
    if len(sides) != 2 or not 0 < max(sides) <= MAX_PIXEL_ASPECT * min(sides):
        return image
    height = round(image.height * sides[0] / min(sides))
    width = round(image.width * sides[1] / min(sides))
    check_size(width, height)
    return image.resize((width, height), Image.Resampling.BICUBIC)


def _patient(tags: "Dataset") -> str | None:
    patient = text(tags, "PatientID")
    # Anonymisers give everybody the same id, which would make the whole pool one group.
    if _PLACEHOLDER_ID.fullmatch(patient):
        return None
    return hashlib.sha256(patient.encode()).hexdigest()[:20]


def _from_palette(indices: Samples, tags: "Dataset") -> Bytes:
    from pydicom import pixels

    descriptor = value(tags, "RedPaletteColorLookupTableDescriptor")
    if not descriptor:
        raise unsupported("a DICOM file that lacks its palette")
    if "SegmentedRedPaletteColorLookupTableData" in tags:
        every_index = descriptor[1] + np.arange(descriptor[0] or 2**16)
        palette = pixels.apply_color_lut(every_index, tags)[:, :3]
    else:
        tables = [value(tags, f"{name}PaletteColorLookupTableData") for name in ("Red", "Green", "Blue")]
        palette = np.column_stack([_entries(table, descriptor, tags) for table in tables])
    # Entries of 8 bits are often stored in 16, in either byte, whatever the descriptor says.
    white = 255 if palette.max() <= 255 else 65535
    return _look_up(indices, scaled(palette, 0, white), first=descriptor[1])


def _from_grey(frame: Frame, tags: "Dataset") -> Bytes:
    """Apply the rescaling and the window that the tags state. Without a window, deep grey is stretched to its range."""
    values = _rescaled(frame.samples, tags)
    shown = _windowed(values, tags)
    if shown is None:
        looked_up = _through_table(values, tags, "VOILUTSequence")
        is_plain = looked_up is frame.samples and frame.bits <= 8 and looked_up.dtype.kind == "u"
        shown = to_eight_bits(looked_up, frame.bits) if is_plain else scaled(looked_up, *extremes(looked_up))
    if frame.colours == "MONOCHROME1" or text(tags, "PresentationLUTShape") == "INVERSE":
        return 255 - shown
    return shown


def _rescaled(samples: Samples, tags: "Dataset") -> Samples:
    if first_item(tags, "ModalityLUTSequence"):
        return _through_table(samples, tags, "ModalityLUTSequence")
    rescaling = _tags_of_frame(tags, "PixelValueTransformationSequence")
    slope = number(rescaling, "RescaleSlope") or 1
    intercept = number(rescaling, "RescaleIntercept") or 0
    if slope == 1 and intercept == 0:
        return samples
    return samples * float(slope) + intercept


def _windowed(values: Samples, tags: "Dataset") -> Bytes | None:
    """Apply the first window, which is the default. Return None if there is none, or if it would show nothing."""
    window = _tags_of_frame(tags, "FrameVOILUTSequence")
    centre = number(window, "WindowCenter")
    width = number(window, "WindowWidth")
    if centre is None or width is None or width <= 0:
        return None
    function = text(window, "VOILUTFunction")
    if function == "SIGMOID":
        return scaled(np.tanh(2 * (values - centre) / width), -1, 1)
    black = centre - width / 2
    white = centre + width / 2
    if function != "LINEAR_EXACT" and width > 1:
        white -= 1
    lowest, highest = extremes(values)
    if highest <= black or lowest >= white:
        return None
    return scaled(values, black, white)


def _tags_of_frame(tags: "Dataset", sequence: str) -> "Dataset":
    """Return the item in which an enhanced file has the first frame's own tags, or else the file's tags."""
    for groups in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        item = first_item(first_item(tags, groups), sequence)
        if item:
            return item
    return tags


def _through_table(values: Samples, tags: "Dataset", sequence: str) -> Samples:
    """Apply the first lookup table of a sequence, if it has one."""
    item = first_item(tags, sequence)
    descriptor = value(item, "LUTDescriptor")
    table = value(item, "LUTData")
    if np.size(descriptor) != 3 or not table:
        return values
    return _look_up(values, _entries(table, descriptor, tags), first=descriptor[1])


def _entries(table: Any, descriptor: Any, tags: "Dataset") -> Samples:
    """Return the entries of a lookup table, which are stored as numbers, as bytes or as words."""
    if not isinstance(table, bytes):
        return np.ravel(table)
    words = np.frombuffer(table, "<u2" if transfer_syntax(tags).is_little_endian else ">u2").astype("<u2")
    has_two_in_a_word = len(words) < (descriptor[0] or 2**16) <= len(table)
    return words.view(np.uint8) if has_two_in_a_word else words


def _look_up(values: Samples, entries: Samples, first: int) -> Samples:
    """Return the entry of each value, where the table starts at the value `first`."""
    return entries.take(values.astype(np.int64) - first, axis=0, mode="clip")
