"""What a description may ask for: the functions, the scene that they build and the route through it."""
