"""Scripts that rebuild what absc ships."""
