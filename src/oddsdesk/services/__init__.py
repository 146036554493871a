"""Services hold the desk's rules. These modules load no heavy library until they are called."""
