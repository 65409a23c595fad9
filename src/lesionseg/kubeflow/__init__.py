"""The steps as pods run them: each on a fresh disk, with the study's state in object storage.

The Kubeflow components call these. Only the modules that compile or submit import kfp.
"""

import sys
from types import TracebackType

from lesionseg.errors import UserError


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if isinstance(error, UserError):
        print(f"Error: {error}", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, trace)


sys.excepthook = _report  # a pod's main program is Kubeflow's executor, and not our `main`
