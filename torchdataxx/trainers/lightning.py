"""The callback that `lightning.pytorch` finds through an entry point."""

from lightning.pytorch import Callback

from torchdataxx.trainers._lightning_hooks import SamplerHooks


class SamplerCallback(SamplerHooks, Callback):
    """Keeps samplers in step with the trainer's epochs and checkpoints."""
