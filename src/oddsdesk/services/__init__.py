"""The rules of the desk. These modules load no heavy library until they are called."""
