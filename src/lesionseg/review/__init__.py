"""The page on which a person checks and corrects outlines, and its server."""
