module: torchdataxx._C.audio
public_name: torchdataxx.audio
doc: Reading, resampling and writing audio. Time is dimension 0.
includes: [audio/loudness.h, audio/read.h, audio/resample.h, audio/write.h]
namespace: tdx::audio
keyword_aliases: {in_wave: inWave, in_rate: inRate, out_rate: outRate}

templates:
  path: &path {type: Path, pass: path.native()}
  contents: &contents {type: Buffer, pass: "Bytes{path.text()}", doc: The bytes of a file.}
  options: &options
    dtype:
      type: TorchDType | None
      default: None
      pass: dtype.value_or(DType::int32)
      keyword_only: true
      doc: "`torch.int32` (the default) or `torch.int16` at full range, or `torch.float32` from -1 to 1."
    offset: {type: float, default: 0.0, doc: Seconds to skip.}
    duration: {type: float | None, default: None, doc: The most seconds to read.}

classes:
  Info:
    doc: What `info` finds out about a file.
    includes: [audio/decoder.h]
    final: true
    fields:
      frames: {type: int, readonly: true, doc: The number of samples in each channel.}
      channels: {type: int, readonly: true}
      sample_rate: {type: float, readonly: true}
      format:
        type: str
        readonly: true
        doc: "`wav`, `flac`, `mp3`, `ogg`, `opus`, `sphere`, `mp4`, `aac`, `matroska`, `amr`, `asf`, or another's extension."
      encoding: {type: str, readonly: true, doc: "`pcm`, `float`, `mu-law`, `a-law` or `lossy`."}
      bits: {type: int, readonly: true, doc: "The size of a stored sample, or 0 if the encoding is lossy."}
    properties:
      duration: {type: float, doc: In seconds.}
    repr: [frames, channels, sample_rate, format, encoding, bits]

functions:
  info:
    doc: Describes a file without reading its sound. `path` may also be the file's bytes.
    examples: |
      >>> info = audio.info("speech.wav")
      >>> info.format, info.channels, info.duration == info.frames / info.sample_rate
      ('wav', 1, True)
    release_gil: true
    returns: Info
    overloads:
      - args: {path: *contents}
      - args: {path: *path}

  read_audio:
    doc: |
      Reads WAV, FLAC, MP3, Ogg, M4A, WebM and more, and returns `[samples, channels]` and the sample rate.

      The format is found from the content. A file that is damaged, is cut short or holds a NaN raises `ValueError`.
    examples: |
      >>> wave, rate = audio.read_audio("speech.wav", dtype=torch.float32, offset=0.1, duration=0.2)
      >>> wave.shape == (round(0.2 * rate), 1)
      True
    aliases: readAudio
    release_gil: true
    overloads:
      - args: {path: *contents, <<: *options}
      - args: {path: *path, <<: *options}
    returns: tuple[TensorLike, float]

  resample:
    doc: |
      Changes the sample rate, at the quality of soxr's HQ setting.

      The result has the dtype of `in_wave`. Its length rounds half up, and integers saturate.
    examples: |
      >>> audio.resample(torch.zeros(22050, 2), 22050, 16000).shape
      torch.Size([16000, 2])
    release_gil: true
    args:
      in_wave: {type: TensorLike, doc: "int16, int32 or float32; `[samples]` or `[samples, channels]`."}
      in_rate: float
      out_rate: float
      target:
        type: TensorLike
        out: true
        doc: A writable tensor of the result's shape and dtype.
        allocate: allocate_resampled(in_wave, in_rate, out_rate)
        fits: fits_resampled(in_wave, in_rate, out_rate, target)

  loudness:
    doc: The integrated loudness of ITU-R BS.1770, in LUFS. All channels count alike, and silence gives `-inf`.
    examples: |
      >>> tone = torch.sin(2 * torch.pi * 997 * torch.arange(48000) / 48000)
      >>> round(audio.loudness(tone, 48000), 1)
      -3.0
    release_gil: true
    args:
      wave: {type: TensorLike, doc: "int16, int32 or float32; `[samples]` or `[samples, channels]`."}
      sample_rate: float
    returns: float

  wav_save_pcm:
    doc: Writes a PCM WAV file. It appears whole or not at all. Floats beyond -1 and 1 saturate.
    examples: |
      >>> audio.wav_save_pcm(torch.zeros(8000), "silence.wav", 16000, 16)
      >>> audio.info("silence.wav").duration
      0.5
    aliases: wavSavePCM
    release_gil: true
    args:
      wave: {type: TensorLike, doc: "int16, int32 or float32; `[samples]` or `[samples, channels]`."}
      path: Path
      sr: float
      bits: {type: int, default: 16, doc: "8, 16, 24 or 32."}

  _durations:
    doc: Seconds as float64, from headers read on all cores. A file that can't be read gives NaN.
    cpp: durations
    release_gil: true
    args:
      paths: list[str]
    returns: TensorLike

  _encode_wav:
    doc: The bytes that `wav_save_pcm` would write. `as_float` stores float32 samples, and needs 32 bits.
    expr: std::string(encode_wav(wave, sr, bits, as_float).view)
    release_gil: true
    args:
      wave: TensorLike
      sr: float
      bits: int
      as_float: {type: bool, default: false}
    returns: bytes
