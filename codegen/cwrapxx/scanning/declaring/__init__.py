"""From facts to declarations: every decision about what Python sees."""
