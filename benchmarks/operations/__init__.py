"""Single operations beside the obvious torch, NumPy or soundfile code."""
