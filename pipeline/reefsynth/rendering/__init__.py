"""Shards, and the Blender child process that renders them."""
