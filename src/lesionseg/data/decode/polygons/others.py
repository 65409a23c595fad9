"""Formats that we know and do not read, and how to export each as one that we do."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from lesionseg.data.decode.polygons.shapes import content_of
from lesionseg.data.fetch.archives import Entry
from lesionseg.errors import UserError

_AS_PNG = "Save each outline as a PNG mask, with its photograph's name"
_FROM_LABEL_STUDIO = "In Label Studio, export polygons as COCO"


class _Other(NamedTuple):
    name: str
    file: str  # a pattern for the end of the file's name
    text: bytes  # and one for its first kilobytes
    advice: str


# The first that fits names the file.
_OTHERS = (
    _Other(
        "Label Studio brush masks, whose names do not say which photograph each is of",
        r"task-\d+-annotation-\d+.*\.(png|npy)",
        b"",
        "Export as COCO ('Brush labels to COCO'), or list the pairs in a CSV with the columns "
        "image and mask",
    ),
    _Other(
        "Label Studio JSON",
        r"\.json",
        rb'"(polygonlabels|brushlabels|from_name|annotation_id|completed_by)"',
        _FROM_LABEL_STUDIO,
    ),
    _Other(
        "VGG Image Annotator (VIA)",
        r"\.(json|csv)",
        rb"_via_|shape_attributes|\"vid_list\"",
        "In VIA, choose Annotation > Export Annotations (COCO format)",
    ),
    _Other(
        "Supervisely JSON",
        r"\.json",
        rb'"(classTitle|geometryType)"',
        "In Supervisely, download the project with Export to COCO",
    ),
    _Other("V7 Darwin JSON", r"\.json", rb"darwin[-_]json|v7labs", "In V7, export as COCO"),
    _Other("Labelbox JSON", r"\.(nd)?json", rb'"(data_row|Labeled Data)"', _AS_PNG),
    _Other("COCO panoptic JSON", r"\.json", rb'"segments_info"', "Export as COCO instances"),
    _Other(
        "COCO results, which name no photographs",
        r"\.json",
        rb'(?s)\A\s*\[\s*\{.*"image_id"',
        "Export a whole COCO file, with its list of images",
    ),
    _Other("Cityscapes JSON", r"\.json", rb'"imgHeight"', _AS_PNG),
    _Other("CVAT backup JSON", r"\.json", rb'"z_order"', "In CVAT, export the task as COCO 1.0"),
    _Other(
        "ASAP or ImageScope XML",
        r"\.xml",
        rb"<ASAP_Annotations|<Annotations",
        "Import it into QuPath, and choose File > Export objects as GeoJSON",
    ),
    _Other("CVAT XML", r"\.xml", rb"<annotations", "In CVAT, export the task as COCO 1.0"),
    _Other(
        "Pascal VOC or LabelMe XML",
        r"\.xml",
        rb"<annotation[\s>]",
        "If it has only boxes, draw outlines. Otherwise import it into CVAT and export as COCO 1.0",
    ),
    _Other("NIfTI", r"\.nii(\.gz)?", b"", f"{_AS_PNG} (Fiji or SimpleITK can convert it)"),
    _Other("NRRD", r"\.(nrrd|nhdr)", b"", f"{_AS_PNG} (Fiji or SimpleITK can convert it)"),
    _Other("MetaImage", r"\.mh[ad]", b"", f"{_AS_PNG} (Fiji or SimpleITK can convert it)"),
    _Other(
        "DICOM",
        r"\.(dcm|dicom)",
        b"",
        "Export photographs and masks as PNG (with your viewer, or DCMTK's dcm2img)",
    ),
    _Other("NumPy, MATLAB or HDF5 arrays", r"\.(np[yz]|mat|h5|hdf5)", b"", _AS_PNG),
    _Other(
        "QuPath project data",
        r"\.(qpdata|qpproj)",
        b"",
        "In QuPath, choose File > Export objects as GeoJSON",
    ),
    _Other(
        "compressed GeoJSON",
        r"\.(geo)?json\.gz",
        b"",
        "Unpack it, or export it with no compression",
    ),
    _Other(
        "a layered picture", r"\.(psd|xcf|kra|ora)", b"", f"{_AS_PNG} (export that layer alone)"
    ),
    _Other("SVG", r"\.svg", b"", f"{_AS_PNG} (fill the path, at the photograph's size)"),
    _Other("a shapefile", r"\.shp", b"", "Convert it to GeoJSON, in pixels"),
    _Other("TFRecord or Parquet", r"\.(tfrecords?|parquet)", b"", "Export as COCO"),
)
KNOWN = re.compile(f"({'|'.join(other.file for other in _OTHERS)})$", re.IGNORECASE)


def unreadable(entries: Iterable[Entry]) -> list[str]:
    """A message for each such format among these files."""
    found: dict[_Other, list[Entry]] = defaultdict(list)
    for file in entries:
        if KNOWN.search(file.path.name):
            with suppress(UserError, StopIteration):
                found[_format_of(file)].append(file)
    return [
        f"{files[0].path}{f' and {len(files) - 1:,} more' * (len(files) > 1)}: "
        f"a format that lesionseg does not read: {other.name}. {other.advice}."
        for other, files in found.items()
    ]


def _format_of(file: Entry) -> _Other:
    fitting = [other for other in _OTHERS if re.search(f"{other.file}$", file.path.name, re.I)]
    start = content_of(file)[:100_000] if fitting[0].text else b""
    return next(other for other in fitting if re.search(other.text, start))
