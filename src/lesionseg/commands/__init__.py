"""Commands that are not steps of a pipeline."""
