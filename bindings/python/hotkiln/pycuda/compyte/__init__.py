"""A part of PyCUDA that is not documented, but that programs import."""
