// What every audio format offers. A frame is one sample of each channel.
#pragma once

#include "item/source.h"

namespace tdx::audio {

struct Info {
  int64_t frames = 0;
  int64_t channels = 0;
  double sample_rate = 0;
  std::string format;
  std::string encoding;  // pcm, float, mu-law, a-law or lossy
  int64_t bits = 0;      // of a stored sample; 0 if lossy

  double duration() const { return static_cast<double>(frames) / sample_rate; }
};

// A run of frames.
struct Span {
  int64_t start, count;
  int64_t end() const { return start + count; }
};

// It refers to its Source, and serves one read.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Makes `info.frames` exact where that takes more than the header. It comes before `read`.
  virtual void confirm_length() {}

  // All `span.count` frames, or an error. The result is [frames, channels] in whichever of int16, int32 and float32
  // suits the file, at full range. `span` lies within the file.
  virtual Tensor read(Span span) = 0;

  Info info;
};

using DecoderPtr = std::unique_ptr<Decoder>;

// Picks the format by content, never by name. `path` is empty if the source is bytes.
DecoderPtr open_decoder(const Source& source, const std::string& path);

// FFmpeg is reached through Python, so the extension sets this at import. `format` names one of its demuxers.
// A whole file of that format begins at each of `starts`, and they are played in turn.
inline DecoderPtr (*open_with_ffmpeg)(const Source& source, const std::vector<int64_t>& starts, const std::string& path,
                                      const std::string& format) = nullptr;

}  // namespace tdx::audio
