"""Masks, boxes and visibility."""
