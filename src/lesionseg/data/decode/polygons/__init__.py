"""Outlines that are not pictures: what annotation tools export. One file reads each format."""

from lesionseg.data.decode.polygons.imagej import is_roi_set
from lesionseg.data.decode.polygons.others import unreadable
from lesionseg.data.decode.polygons.outlines import Annotated, Outline
from lesionseg.data.decode.polygons.reading import find, is_annotation

__all__ = ["Annotated", "Outline", "find", "is_annotation", "is_roi_set", "unreadable"]
