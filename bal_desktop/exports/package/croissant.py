"""A package's description in MLCommons' Croissant 1.0, by which repositories and search engines read a data set."""

import hashlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from bal_desktop.exports.package.table import Column, Kind, Table

_DATA_TYPES = {Kind.TEXT: "sc:Text", Kind.INTEGER: "sc:Integer", Kind.NUMBER: "sc:Float", Kind.BOOLEAN: "sc:Boolean"}
_CROISSANT_TERMS = (
    "citeAs column equivalentProperty extract field fileProperty fileObject fileSet format includes isLiveDataset "
    "jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator "
    "source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}
_IMAGE_FILES = "image-files"


def describe_package(folder: Path, image_folder: str, tables: Sequence[Table], description: str) -> dict[str, Any]:
    """Describe a package whose tables have been written. Its name, licence and citation are the authors' to give."""
    image_files = {
        "@type": "cr:FileSet",
        "@id": _IMAGE_FILES,
        "name": _IMAGE_FILES,
        "description": "The images, in 8-bit sRGB and without metadata.",
        "encodingFormat": ["image/jpeg", "image/png"],
        "includes": [f"{image_folder}/*.jpg", f"{image_folder}/*.png"],
    }
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": "labelled-images",
        "description": description,
        "version": "1.0.0",
        "datePublished": date.today().isoformat(),
        "distribution": [*(_file_of(table, folder) for table in tables), image_files],
        "recordSet": [*map(_records_of, tables), _image_records(tables[0])],
    }


def _file_of(table: Table, folder: Path) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": table.file_name,
        "name": table.file_name,
        "contentUrl": table.file_name,
        "encodingFormat": "text/csv",
        "sha256": hashlib.sha256((folder / table.file_name).read_bytes()).hexdigest(),
    }


def _records_of(table: Table) -> dict[str, Any]:
    return {
        "@type": "cr:RecordSet",
        "@id": table.name,
        "name": table.name,
        "description": table.description,
        "field": [_field_of(table, column) for column in table.columns],
    }


def _field_of(table: Table, column: Column) -> dict[str, Any]:
    return {
        "@type": "cr:Field",
        "@id": f"{table.name}/{column.name}",
        "name": column.name,
        "description": column.description,
        "dataType": _DATA_TYPES[column.kind],
        "source": {"fileObject": {"@id": table.file_name}, "extract": {"column": column.name}},
    }


def _image_records(labels: Table) -> dict[str, Any]:
    """Describe the images, each joined to its label and its split by the stem of its file."""
    files = {"@id": _IMAGE_FILES}
    fields = {
        "image_id": {
            "dataType": "sc:Text",
            "source": {"fileSet": files, "extract": {"fileProperty": "filename"}, "transform": {"regex": r"^(\w+)"}},
            "references": {"field": {"@id": f"{labels.name}/image_id"}},
        },
        "image": {"dataType": "sc:ImageObject", "source": {"fileSet": files, "extract": {"fileProperty": "content"}}},
        "label": {"dataType": "sc:Text", "source": {"field": {"@id": f"{labels.name}/label"}}},
        "split": {"dataType": "sc:Text", "source": {"field": {"@id": f"{labels.name}/split"}}},
    }
    return {
        "@type": "cr:RecordSet",
        "@id": "images",
        "name": "images",
        "description": "Each image with its label and its split.",
        "field": [
            {"@type": "cr:Field", "@id": f"images/{name}", "name": name, **rest} for name, rest in fields.items()
        ],
    }
