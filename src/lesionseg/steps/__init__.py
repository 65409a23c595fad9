"""One module per step. This is the only layer that joins the others."""
