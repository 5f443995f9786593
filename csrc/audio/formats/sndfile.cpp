// The codecs that libsndfile decodes for us.
#include <sndfile.h>

#include <algorithm>
#include <vector>

#include "audio/formats/formats.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

constexpr int64_t kBlock = 1 << 16;  // frames between two looks at Ctrl-C

std::pair<std::string, int64_t> encoding_and_bits(int format) {
  switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
      return {"pcm", 8};
    case SF_FORMAT_PCM_16:
      return {"pcm", 16};
    case SF_FORMAT_PCM_24:
      return {"pcm", 24};
    case SF_FORMAT_PCM_32:
      return {"pcm", 32};
    case SF_FORMAT_FLOAT:
      return {"float", 32};
    case SF_FORMAT_DOUBLE:
      return {"float", 64};
    default:
      return {"lossy", 0};
  }
}

std::string format_name(int format) {
  if ((format & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS) return "opus";
  if ((format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG) return "ogg";
  SF_FORMAT_INFO facts{format & SF_FORMAT_TYPEMASK};
  return sf_command(nullptr, SFC_GET_FORMAT_INFO, &facts, sizeof facts) == 0 ? facts.extension : "unknown";
}

class SndfileDecoder final : public Decoder {
 public:
  SndfileDecoder(const Source& source, int64_t start) : cursor_(source, start, source.size()) {}

  // libsndfile keeps the reason for a failed open in a global that all threads write. Never reading it spares a lock
  // around every open.
  bool open() {
    SF_VIRTUAL_IO io{
        [](void* context) -> sf_count_t { return Cursor::at(context).size(); },
        [](sf_count_t offset, int whence, void* context) -> sf_count_t {
          return Cursor::at(context).seek(offset, whence);
        },
        [](void* target, sf_count_t count, void* context) -> sf_count_t {
          return Cursor::at(context).read(target, count);
        },
        nullptr,
        [](void* context) -> sf_count_t { return Cursor::at(context).position(); },
    };
    SF_INFO header{};
    cursor_.seek(0, SEEK_SET);
    file_.reset(sf_open_virtual(&io, SFM_READ, &header, &cursor_));
    cursor_.rethrow();
    const auto [encoding, bits] = encoding_and_bits(header.format);
    info = {
        header.frames, header.channels, static_cast<double>(header.samplerate), format_name(header.format), encoding,
        bits};
    return file_ != nullptr;
  }

  void verify_length() {
    if (is_plausible(info, cursor_.size())) return;
    const int64_t promised = info.frames, found = skip(promised);
    if (found < promised && promised != SF_COUNT_MAX) throw cut_short(found, promised);
    open();
    info.frames = found;
  }

  Tensor read(Span span) override {
    // Some codecs can't seek. One frame is decoded first, since seeking crashes if Vorbis's codebooks are damaged.
    if (span.start > 0 && span.count > 0 &&
        (skip(1) == 0 || sf_seek(file_.get(), span.start, SEEK_SET) != span.start)) {
      const int64_t frames = info.frames;
      if (!open() || skip(span.start) < span.start) throw ValueError("the file is damaged before sample ", span.start);
      info.frames = frames;
    }
    Tensor samples = Tensor::empty({span.count, info.channels}, DType::float32);
    for (int64_t done = 0; done < span.count;) {
      const int64_t got = decode(samples.data<float>() + done * info.channels, span.count - done);
      if (got == 0) throw cut_short(span.start + done, info.frames);
      done += got;
    }
    return samples;
  }

 private:
  int64_t decode(float* target, int64_t most) {
    check_interrupt();
    const int64_t got = sf_readf_float(file_.get(), target, std::min(most, kBlock));
    cursor_.rethrow();
    if (sf_error(file_.get()) != SF_ERR_NO_ERROR) throw ValueError("the file is damaged: ", sf_strerror(file_.get()));
    return got;
  }

  // Returns how many frames there were to skip.
  int64_t skip(int64_t count) {
    const int64_t step = std::min(count, kBlock / info.channels);
    std::vector<float> scratch(step * info.channels);
    int64_t done = 0;
    for (int64_t got = 1; done < count && got > 0; done += got)
      got = decode(scratch.data(), std::min(count - done, step));
    return done;
  }

  Cursor cursor_;
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file_{nullptr, sf_close};
};

}  // namespace

DecoderPtr open_with_sndfile(const Source& source, int64_t start) {
  auto decoder = std::make_unique<SndfileDecoder>(source, start);
  if (!decoder->open()) return nullptr;
  decoder->verify_length();
  return decoder;
}

}  // namespace tdx::audio
