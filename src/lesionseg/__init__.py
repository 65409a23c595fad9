"""Outlines skin lesions in dermoscopy images. Research software, not a medical device."""

import os

__version__ = "0.2.0"

# Users hold patients' photographs, so no library calls home. Each reads its switch on import.
for _name, _value in {
    "NO_ALBUMENTATIONS_UPDATE": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DVC_NO_ANALYTICS": "1",
}.items():
    os.environ.setdefault(_name, _value)
