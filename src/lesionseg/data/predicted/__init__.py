"""What `predict` and `review` leave in a folder, and how to tell it from a person's own work."""
