"""Procedural meshes and their colours, as arrays."""
