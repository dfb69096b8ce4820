"""From descriptions in plain words to cached specs."""
