"""Writing a folder of predictions, and keeping it true to itself as people correct its masks."""
