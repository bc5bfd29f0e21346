"""A result as nodes in the scene."""
