"""`lesionseg kubeflow` for a checkout, with lesionseg's own defaults in the forms."""

import sys

from lesionseg.cli import main

if len(sys.argv) > 1 and not sys.argv[1].startswith("-"):
    sys.argv.insert(2, "--no-study")
sys.argv.insert(1, "kubeflow")
main()
