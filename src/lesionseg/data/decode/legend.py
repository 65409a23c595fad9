"""What a mask's values mean, decided once for all the masks of a dataset."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache

from PIL import ImageColor

from lesionseg.data.decode.drawing import BLACK, CLEAR, WHITE, Drawing, Value
from lesionseg.data.decode.masks import FIX, several_classes
from lesionseg.data.decode.rle import RLE
from lesionseg.errors import UserError

_SOFT_TOLERANCE = 24  # how far JPEG moves a colour


class Legend:
    """Masks with the same two values are read the same way: skin is the one that lies around.

    `lesion` is the user's word for it, under the name `setting`. With `as_usual`, the skin is the
    darker value whatever the shapes say, as it is in the published datasets.
    """

    def __init__(
        self,
        drawings: Collection[Drawing],
        lesion: Sequence[str] = (),
        setting: str = "data.lesion",
        as_usual: bool = False,
    ) -> None:
        self._setting = setting
        # For a pair of values, in one encoding and in all: how often each of them lies around.
        self._votes: dict[object, Counter[Value]] = defaultdict(Counter)
        self._surrounds: Counter[Value] = Counter()  # how often each value does, less the opposite
        self._paints: list[Value] = []
        self._snapped = cache(self._snap)
        pairs = [drawing for drawing in drawings if len(drawing.values) == 2]
        for drawing in pairs:
            if drawing.surround is not None and not as_usual:
                values = self._values(drawing)
                around = values[drawing.values.index(drawing.surround)]
                for key in ((values, drawing.encoding), values):
                    self._votes[key][around] += 1
                for value in values:
                    self._surrounds[value] += 1 if value == around else -1

        # For each value, the encodings in which it is skin (False) and lesion (True).
        self._uses: dict[Value, set[tuple[str, bool]]] = defaultdict(set)
        self.readings: Counter[str] = Counter()
        for drawing in {(d.values, d.encoding): d for d in pairs}.values():
            ground = self._ground(drawing)
            for value in drawing.values:
                self._uses[value].add((drawing.encoding, value != ground))

        self._named = [value for name in lesion for value in _values_called(name)]
        self._numbers = {int(name) for name in lesion if name.isdecimal()}
        if lesion and drawings and not any(any(self._chosen(drawing)) for drawing in drawings):
            paints = [
                v for v, uses in self._uses.items() if any(is_lesion for _, is_lesion in uses)
            ]
            # A class's name is for polygons, and does no harm beside masks of one class.
            if self._named or len(paints) > 1 or any(len(d.values) > 2 for d in drawings):
                found = Counter(str(value) for drawing in drawings for value in drawing.values)
                raise UserError(
                    f"{setting}: no mask holds '{', '.join(lesion)}'. Give the lesion's value or "
                    f"colour. The masks hold {', '.join(v for v, _ in found.most_common(12))}."
                )

    def outline(self, drawing: Drawing, name: str, *, check: bool = True) -> RLE:
        """With `check`, a mask that is inverted beside the others is refused."""
        if self._named:
            return drawing.outline(self._chosen(drawing))
        if len(drawing.values) > 2:
            raise UserError(
                f"{name}: {several_classes(drawing)}. {FIX}, or set {self._setting} to the "
                "lesion's value."
            )
        if len(drawing.values) == 1:
            return drawing.outline([self._is_lesion(drawing, name)])
        ground = self._ground(drawing)
        if check and self.looks_inverted(drawing):
            raise UserError(
                f"{name}: it looks inverted: read as the other masks are, its lesion lies around "
                f"its skin. Invert it. If it is right, set {self._setting} to the lesion's value."
            )
        self.readings[f"{_other(drawing, ground)} on {ground}"] += 1
        return drawing.outline([value != ground for value in drawing.values])

    def looks_inverted(self, drawing: Drawing) -> bool:
        return drawing.surround is not None and drawing.surround != self._ground(drawing)

    def _ground(self, drawing: Drawing) -> Value:
        first, second = values = self._values(drawing)
        own = self._votes[values, drawing.encoding]
        # If its own kind do not settle it, one of its values may be the skin of other masks.
        for votes in (own if own.total() > 1 else self._votes[values], self._surrounds):
            if votes[first] != votes[second]:
                return drawing.values[votes[second] > votes[first]]
        return drawing.usual_ground

    def _values(self, drawing: Drawing) -> tuple[Value, ...]:
        values = tuple(map(self._snapped, drawing.values)) if drawing.is_soft else drawing.values
        return values if values[0] != values[1] else drawing.values

    def _snap(self, value: Value) -> Value:
        """Colours that JPEG has moved apart count as one."""
        for paint in (BLACK, WHITE, *self._paints):
            if value.distance(paint) <= _SOFT_TOLERANCE:
                return paint
        self._paints.append(value)
        return value

    def _is_lesion(self, drawing: Drawing, name: str) -> bool:
        """A mask of one value means what that value does in the others."""
        (value,) = drawing.values
        if not self._uses:
            return value.brightness > 0
        uses = self._uses.get(value) or {
            use
            for known, uses in self._uses.items()
            if value.distance(known) <= _SOFT_TOLERANCE
            for use in uses
            if "JPEG" in use[0] + drawing.encoding
        }
        alike = {is_lesion for encoding, is_lesion in uses if encoding == drawing.encoding}
        meanings = alike or {is_lesion for _, is_lesion in uses}
        if len(meanings) > 1 and value not in (BLACK, CLEAR):
            raise UserError(
                f"{name}: it has one value ({value}), which is skin in some masks and lesion in "
                f"others. Save all the masks in one way, or set {self._setting}."
            )
        return meanings == {True}

    def _chosen(self, drawing: Drawing) -> list[bool]:
        inexact = drawing.is_soft or "JPEG" in drawing.encoding
        return [
            any(
                value.distance(named._replace(alpha=named.alpha and (value.alpha or 255)))
                <= _SOFT_TOLERANCE * inexact
                for named in self._named
            )
            or (bool(drawing.indices) and drawing.indices[at] in self._numbers)
            for at, value in enumerate(drawing.values)
        ]


def _other(drawing: Drawing, value: Value) -> Value:
    return drawing.values[drawing.values[0] == value]


def _values_called(name: str) -> list[Value]:
    """The value that a number, a colour or 'clear' stands for. A class's name gives none."""
    with suppress(ValueError):
        return [Value(*[float(name)] * 3)]
    with suppress(ValueError):
        return [CLEAR if name == "clear" else Value(*ImageColor.getrgb(name)[:3])]
    return []
