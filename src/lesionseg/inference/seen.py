"""What a bundle remembers of the images that shaped it: enough to know them again, and no names."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from lesionseg.system.files import hash_json

_ISIC_ID = re.compile(r"ISIC_\d{7}", re.IGNORECASE)


def public_id(image: Mapping[str, Any]) -> str:
    """ISIC's ids are public. Any other may name a patient, so a hash of the picture stands in."""
    found = _ISIC_ID.search(image["id"])
    return found[0] if found else f"image-{hash_json(image['signature'])[:12]}"


def seen_images(images: Iterable[Mapping[str, Any]]) -> list[dict[str, str]]:
    """The rows of seen.json. Each image has an `id`, a `split` and a `signature`."""
    rows = (
        {"id": public_id(image), "split": image["split"], "signature": image["signature"]}
        for image in images
    )
    return list({tuple(row.values()): row for row in rows}.values())
