"""Authoring with the small model that runs on this machine."""
