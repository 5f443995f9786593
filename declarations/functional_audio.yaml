module: torchdataxx._C.functional
includes: [audio/read.h, audio/transforms.h, features/npy.h]
namespace: tdx::audio
record: Call

templates:
  wave_key: &wave_key {type: str, default: wave}
  sr_key: &sr_key {type: str, default: sr}

functions:
  read_audio_transform:
    doc: |
      Decodes the file that a field names or holds, and adds the wave as `[samples, channels]` and its rate as a float.

      An item with the field `offset` gives its `duration` seconds from there. One with the field `read_speed`, which
      `change_speed` adds, is played that many times as fast.
    examples: |
      >>> item = F.read_audio_transform(mono=True, sample_rate=16000)({"path": "speech.wav"})
      >>> item["wave"].ndim, item["wave"].dtype, item["sr"]
      (1, torch.float32, 16000.0)
    aliases: readAudioTransform
    args:
      path_key: {type: str, default: path, doc: "The field with a path, or with the bytes of a file."}
      wave_key: {type: str, default: wave, aliases: waveKey}
      sr_key: {type: str, default: sr, aliases: srKey}
      as_float32: {type: bool, default: true, aliases: asFloat32, doc: "From -1 to 1; otherwise full-range int32."}
      mono: {type: bool, default: false, keyword_only: true, doc: "Gives the mean of the channels, as `[samples]`."}
      sample_rate: {type: float | None, default: None, doc: Resamples to this rate.}
      crop:
        type: int | None
        default: None
        doc: Reads only a random window of this many output samples, and adds its start as `<wave_key>_start`.
          A shorter clip stays short.
      keep_bytes:
        type: bool
        default: false
        doc: Leaves a file's bytes in their field. Otherwise they become `None`, so that batches don't carry them.
    returns: ItemTransform

  audio_pcm16_as_float32:
    doc: Divides an int16 field by 32768, giving float32.
    examples: |
      >>> F.audio_pcm16_as_float32("wave")({"wave": torch.tensor([-32768, 16384], dtype=torch.int16)})
      {'wave': tensor([-1.0000,  0.5000])}
    aliases: audioPCM16AsFloat32
    args:
      wave_key: {type: str, default: wave, aliases: waveKey}
    returns: ItemTransform

  resample:
    doc: Resamples the wave as `audio.resample` does, and updates its rate.
    examples: |
      >>> item = F.resample(16000)({"wave": torch.zeros(4800), "sr": 48000})
      >>> len(item["wave"]), item["sr"]
      (1600, 16000.0)
    cpp: resample_transform
    args: {sample_rate: float, wave_key: *wave_key, sr_key: *sr_key}
    returns: ItemTransform

  normalize_peak:
    doc: Scales the wave so that its largest magnitude is `peak`, as a share of full scale. Silence stays as it is.
    examples: |
      >>> F.normalize_peak(1.0)({"wave": torch.tensor([0.125, -0.25])})
      {'wave': tensor([ 0.5000, -1.0000])}
    args:
      peak: {type: float, default: 0.95}
      wave_key: *wave_key
    returns: ItemTransform

  change_speed:
    doc: |
      Plays the clip faster by one of `factors`, picked at random. The pitch changes too, and so does its `duration`.

      An item that has not been read yet gets the field `read_speed`, which `read_audio_transform` follows.
    examples: |
      >>> clips = tdx.immediate_dataset({"a": {"wave": torch.zeros(1100)}})
      >>> len(clips.sample(seed=0).map(F.change_speed([1.1])).sample()["wave"])
      1000
      >>> F.change_speed([2.0])({"path": "speech.wav", "duration": 3.0})
      {'path': 'speech.wav', 'duration': 1.5, 'read_speed': 2.0}
    args:
      factors: {type: "list[float]", default: [0.9, 1.0, 1.1]}
      wave_key: {type: str, default: wave, doc: "`wave_ref` goes with `duration_ref`, and likewise for other endings."}
      path_key:
        type: str | None
        default: None
        keyword_only: true
        doc: The field with the clip's file. `None` means `path`, or `path_ref` for the wave `wave_ref`.
    returns: ItemTransform

  add_noise:
    doc: Adds noise at a signal-to-noise ratio. Both powers are measured over the whole wave.
    examples: |
      >>> clips = tdx.immediate_dataset({"a": {"wave": torch.ones(1000)}})
      >>> noisy = clips.sample(seed=0).map(F.add_noise(20)).sample()["wave"]
      >>> round((noisy - 1).square().mean().item(), 4)
      0.01
    args:
      snr_db: {type: "float | tuple[float, float]", doc: "In decibels, or a range to draw from evenly."}
      noise:
        type: Shared[Dataset] | None
        default: None
        doc: Clips to draw from, each with a `path` or with a wave and its rate. `None` gives white noise.
      probability: {type: float, default: 1.0, keyword_only: true, doc: The share of items that get noise.}
      wave_key: *wave_key
      sr_key: *sr_key
    returns: ItemTransform

  aligned_crop:
    doc: Cuts the same random stretch from a wave and its frames. A shorter clip stays short.
    examples: |
      >>> clips = tdx.immediate_dataset({"a": {"wave": torch.zeros(25600), "mel": torch.zeros(100, 80)}})
      >>> item = clips.sample(seed=0).map(F.aligned_crop(8192, 256)).sample()
      >>> item["wave"].shape, item["mel"].shape
      (torch.Size([8192]), torch.Size([32, 80]))
    args:
      size: {type: int, doc: "In samples, and a multiple of `hop_length`."}
      hop_length: {type: int, doc: Samples from one frame to the next.}
      frames_key: {type: "str | list[str]", default: mel, doc: The fields whose dimension 0 counts frames.}
      wave_key: *wave_key
    returns: ItemTransform

  read_npy:
    doc: Adds the array of the `.npy` file that a field names or holds. It runs no code from the file.
    examples: |
      >>> import numpy
      >>> numpy.save("pitch.npy", numpy.arange(3))
      >>> F.read_npy("pitch_path", "pitch")({"pitch_path": "pitch.npy"})["pitch"]
      tensor([0, 1, 2])
    cpp: features::read_npy
    args: {path_key: str, tensor_key: str}
    returns: ItemTransform
