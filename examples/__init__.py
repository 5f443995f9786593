"""Short programs that use torchdataxx. Run them from the repository's root, as in `python -m examples.vocoder`."""
