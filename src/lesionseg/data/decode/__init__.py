"""Turning files into photographs and masks."""
