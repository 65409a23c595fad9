"""The steps as pods run them: each on a fresh disk, with the study's state in object storage.

The Kubeflow components call these. Only the modules that compile or submit import kfp.
"""

import sys
from types import TracebackType

from lesionseg.errors import UserError
from lesionseg.system.process import collect_garbage_less


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if isinstance(error, UserError):
        print(f"Error: {error}", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, trace)


# Kubeflow's executor is a pod's main program, so what our own `main` does is done here.
collect_garbage_less()
sys.excepthook = _report
