"""Keeping a declaration file in step with its headers."""
