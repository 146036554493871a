"""Raw captures, and the imports that brought them."""
