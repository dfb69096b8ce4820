"""What a description may ask for. Each function is one class."""
