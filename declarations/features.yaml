module: torchdataxx._C.features
public_name: torchdataxx.features
doc: Transforms that give or change `[frames, bins]` features.
includes: [features/spec_augment.h, features/spectral.h]
namespace: tdx::features

classes:
  _SpectralOptions:
    doc: The numbers that define a spectrogram or a log-mel.
    cpp: SpectralOptions
    includes: [features/options.h]
    final: true
    init: {}
    fields:
      wave_key: str
      sr_key: str
      out_key: str
      may_overwrite: bool
      sample_rate: int
      pad_to: int
      n_fft: int
      hop_length: int
      window: list[float32]
      pad_before: int
      pad_after: int
      mirror_repeats_edge: bool
      remove_offset: bool
      preemphasis: float32
      is_power: bool
      epsilon: float32
      bands: list[tuple[int, list[float32]]]
      floor: float32
      is_whisper: bool

functions:
  spec_augment:
    doc: Warps time in a float32 `[frames, bins]` field if asked to, and masks random bands and stretches of time.
    examples: |
      >>> clips = tdx.immediate_dataset({"a": {"mel": torch.ones(500, 80)}})
      >>> clips.sample(seed=0).map(tdx.features.spec_augment(value=0)).sample()["mel"].unique()
      tensor([0., 1.])
    args:
      key: {type: str, default: mel}
      freq_masks: {type: int, default: 2, keyword_only: true}
      freq_width: {type: int, default: 27, doc: The most bins in one mask.}
      time_masks: {type: int, default: 2}
      time_width: {type: int, default: 100, doc: The most frames in one mask.}
      time_fraction: {type: float, default: 0.2, doc: The largest share of the frames in one mask.}
      value: {type: float | None, default: None, doc: What a mask holds. `None` means the mean of the field.}
      total_time_fraction: {type: float | None, default: None, doc: The largest share of the frames in all masks together.}
      time_warp: {type: int, default: 0, doc: The most frames by which a random point in time moves.}
      probability: {type: float, default: 1.0, doc: The share of items that are changed.}
    record: Call
    returns: ItemTransform

  _spectral_transform:
    doc: The native side of `spectrogram` and `log_mel`.
    cpp: spectral_transform
    args: {name: str, arguments: Item, options: _SpectralOptions}
    returns: ItemTransform
