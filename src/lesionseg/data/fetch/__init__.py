"""Bringing a source onto this machine: HTTP, S3 and archives."""
