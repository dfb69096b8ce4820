"""Missions. Models read language and propose; the ontology and a checker decide."""
