"""Datasets: fetching, decoding, pairing, splitting, auditing and storing them."""
