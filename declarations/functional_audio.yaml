module: torchdataxx._C.functional
includes: [audio/read.h, audio/transforms.h, features/npy.h, features/standardize.h]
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
      channel:
        type: int | str | None
        default: None
        doc: Reads only this channel, counted from 0. A string names the field that holds each item's channel.
      paired:
        type: dict[str, str] | None
        default: None
        doc: >-
          Further files to read with the same segment, speed, rate and window, as `{"wave_clean": "path_clean"}`. A file
          of another length is an error. Later changes of timing or level apply to all these waves.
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

  normalize_loudness:
    doc: Scales the wave to a loudness, as `audio.loudness` measures it. Silence stays as it is.
    examples: |
      >>> item = F.normalize_loudness(-23)(F.read_audio_transform()({"path": "speech.wav"}))
      >>> round(audio.loudness(item["wave"], item["sr"]), 2)
      -23.0
    args:
      lufs: {type: float, default: -23.0}
      peak:
        type: float | None
        default: 1.0
        keyword_only: true
        doc: A wave that would pass this share of full scale is left that much quieter. `None` sets no limit.
      wave_key: *wave_key
      sr_key: *sr_key
    returns: ItemTransform

  standardize_wave:
    doc: Gives the wave zero mean and unit variance, as wav2vec 2.0 expects. The result is float32.
    examples: |
      >>> F.standardize_wave()({"wave": torch.tensor([0.0, 0.5])})
      {'wave': tensor([-1.0000,  1.0000])}
    args: {wave_key: *wave_key}
    returns: ItemTransform

  standardize_features:
    doc: Gives each bin of a float32 `[frames, bins]` field zero mean and unit variance over the clip's own frames.
    examples: |
      >>> F.standardize_features()({"mel": torch.tensor([[1.0, 5.0], [3.0, 5.0]])})["mel"].tolist()
      [[-1.0, 0.0], [1.0, 0.0]]
    cpp: features::standardize_features
    args:
      key: {type: str, default: mel}
      variance: {type: bool, default: true, keyword_only: true, doc: "If false, it only subtracts the mean."}
    returns: ItemTransform

  trim_silence:
    doc: Cuts the silence from both ends of the wave, as `librosa.effects.trim` does, and updates its `duration`.
    examples: |
      >>> wave = torch.cat([torch.zeros(8192), torch.ones(8192), torch.zeros(8192)])
      >>> len(F.trim_silence()({"wave": wave})["wave"])
      9728
    args:
      top_db: {type: float, default: 60.0, doc: A frame this many decibels below the loudest one is silent.}
      frame_length: {type: int, default: 2048, keyword_only: true, doc: In samples.}
      hop_length: {type: int, default: 512, doc: Samples from one frame to the next.}
      wave_key: *wave_key
      sr_key: *sr_key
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

  add_reverb:
    doc: Convolves the wave with a random impulse response. It keeps its length, its timing and its power.
    examples: |
      >>> rooms = tdx.immediate_dataset({"echo": {"wave": torch.tensor([0.0, 0.8, 0.0, 0.6]), "sr": 16000}})
      >>> clips = tdx.immediate_dataset({"a": {"wave": torch.tensor([1.0, 0.0, 0.0]), "sr": 16000}})
      >>> clips.sample(seed=0).map(F.add_reverb(rooms)).sample()["wave"].abs().round(decimals=4)
      tensor([0.8000, 0.0000, 0.6000])
    args:
      responses:
        type: Shared[Dataset]
        doc: Impulse responses to draw from, each with a `path` or with a wave and its rate.
      probability: {type: float, default: 1.0, keyword_only: true, doc: The share of items that get reverberation.}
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
