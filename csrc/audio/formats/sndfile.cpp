// Opus and the rarer codecs, through libsndfile.
#include <sndfile.h>

#include "audio/formats/float_decoder.h"
#include "audio/formats/formats.h"

namespace tdx::audio {
namespace {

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

  SF_FORMAT_INFO facts{format & SF_FORMAT_TYPEMASK};
  return sf_command(nullptr, SFC_GET_FORMAT_INFO, &facts, sizeof facts) == 0 ? facts.extension : "unknown";
}

class SndfileDecoder final : public FloatDecoder {
 public:
  SndfileDecoder(const Source& source, int64_t start) : FloatDecoder(source, start) {
    const SF_INFO header = open();
    if (!file_) return;
    const auto [encoding, bits] = encoding_and_bits(header.format);
    info = {
        header.frames, header.channels, static_cast<double>(header.samplerate), format_name(header.format), encoding,
        bits};
    verify_length();
  }

  bool is_open() const { return file_ != nullptr; }

 private:
  // libsndfile keeps the reason for a failed open in a global that all threads write. Never reading it spares a lock
  // around every open.
  SF_INFO open() {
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
    is_at_start_ = true;
    return header;
  }

  // Codecs that can't seek start over.
  bool seek(int64_t frame) override {
    if ((frame == 0 && is_at_start_) || sf_seek(file_.get(), frame, SEEK_SET) == frame) return true;
    return open().channels == info.channels && file_ && skip(frame) == frame;
  }

  int64_t decode(float* target, int64_t most) override {
    is_at_start_ = false;
    const int64_t got = sf_readf_float(file_.get(), target, most);
    if (sf_error(file_.get()) != SF_ERR_NO_ERROR) throw ValueError("the file is damaged: ", sf_strerror(file_.get()));
    return got;
  }

  std::unique_ptr<SNDFILE, decltype(&sf_close)> file_{nullptr, sf_close};
  bool is_at_start_ = true;
};

}  // namespace

DecoderPtr open_with_sndfile(const Source& source, int64_t start) {
  auto decoder = std::make_unique<SndfileDecoder>(source, start);
  return decoder->is_open() ? std::move(decoder) : nullptr;
}

}  // namespace tdx::audio
