"""GeoJSON, as QuPath exports it: a file for each photograph, in pixels from its top left corner."""

from collections.abc import Iterator
from typing import Any

from lesionseg.data.decode.polygons import shapes
from lesionseg.data.decode.polygons.shapes import Drawing, Format, Part, Shape
from lesionseg.data.fetch.archives import Entry

FORMAT = Format("GeoJSON", applies_exif=False)
_TYPES = ("FeatureCollection", "Feature", "GeometryCollection", "Polygon", "MultiPolygon")
_CLASS_KEYS = ("classification", "class", "class_name", "label", "category")


class _Object(Part):
    """A collection, a feature or a geometry."""

    type: str
    features: list["_Object"] = []
    geometries: list["_Object"] = []
    geometry: "_Object | None" = None
    coordinates: list[Any] = []
    properties: dict[str, Any] | None = None


def recognises(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and first.get("type") in _TYPES


def read(file: Entry, value: Any) -> list[Drawing]:
    # Unless it is asked for a collection, QuPath writes a bare list.
    objects = map(_Object.model_validate, value if isinstance(value, list) else [value])
    drawn = [shape for one in objects for shape in _shapes(one, shapes.UNCLASSIFIED)]
    return [Drawing(file, FORMAT, drawn)]


def _shapes(item: _Object, label: str) -> Iterator[Shape]:
    def points(positions: list[list[float]]) -> Any:
        return shapes.as_points([(x, y) for x, y, *_ in positions])

    match item.type:
        case "FeatureCollection" | "GeometryCollection":
            for member in item.features + item.geometries:
                yield from _shapes(member, label)
        case "Feature":
            if item.geometry:
                yield from _shapes(item.geometry, _class_of(item.properties or {}))
        case "Polygon" | "MultiPolygon":
            for rings in [item.coordinates] if item.type == "Polygon" else item.coordinates:
                yield shapes.polygon(label, [points(ring) for ring in rings])
        case "LineString":
            yield shapes.line(label, points(item.coordinates))
        case "MultiLineString" | "Point" | "MultiPoint":
            yield Shape(label, "line")
        case _:
            raise ValueError(f"it has an unknown type, {item.type}")


def _class_of(properties: dict[str, Any]) -> str:
    for key in _CLASS_KEYS:
        value = properties.get(key)
        if isinstance(value, dict):  # QuPath lists the parts of a class such as 'Tumor: Positive'
            value = value.get("name") or value.get("names")
        if value is not None:
            return ": ".join(value) if isinstance(value, list) else str(value)
    return shapes.class_in(str(properties.get("name") or ""))
