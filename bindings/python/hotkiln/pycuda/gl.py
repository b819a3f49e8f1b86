"""OpenGL is out of scope, so importing this module is an error that says so."""

from ._unsupported import OPENGL

raise ImportError(OPENGL)
