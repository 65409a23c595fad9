"""The order of the components in each pipeline, and its form."""
