"""The steps as pods run them: each on a fresh disk, with the study's state in object storage.

The Kubeflow components call these. Nothing here imports kfp.
"""

from lesionseg.system.process import collect_garbage_less

collect_garbage_less()  # a pod's process starts here
