"""Finding each photograph's mask: in a `published` layout, or in a lab's `own`."""
