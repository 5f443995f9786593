"""The callback that `pytorch_lightning` finds through an entry point."""

from pytorch_lightning import Callback

from torchdataxx.trainers._lightning_hooks import SamplerHooks


class SamplerCallback(SamplerHooks, Callback):
    """Keeps samplers in step with the trainer's epochs and checkpoints."""
