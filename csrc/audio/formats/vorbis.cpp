// Ogg Vorbis, through its own library: libsndfile's seeking can land on the wrong sample, or crash on a damaged file.
#define OV_EXCLUDE_STATIC_CALLBACKS
#include <vorbis/vorbisfile.h>

#include "audio/formats/float_decoder.h"
#include "audio/formats/formats.h"

namespace tdx::audio {
namespace {

class VorbisDecoder final : public FloatDecoder {
 public:
  VorbisDecoder(const Source& source, int64_t start) : FloatDecoder(source, start) {
    const ov_callbacks io{
        [](void* target, size_t size, size_t count, void* cursor) -> size_t {
          errno = 0;  // or the library would take the end of the file for a failure
          return Cursor::at(cursor).read(target, size * count) / size;
        },
        [](void* cursor, ogg_int64_t offset, int whence) {
          return Cursor::at(cursor).seek(offset, whence) < 0 ? -1 : 0;
        },
        nullptr,
        [](void* cursor) -> long { return Cursor::at(cursor).position(); },
    };
    if (ov_open_callbacks(&cursor_, &state_, nullptr, 0, io) == 0) file_.reset(&state_);
    cursor_.rethrow();
    if (!file_ || ov_streams(&state_) != 1) throw ValueError("the Vorbis header is damaged or cut short");
    const vorbis_info& header = *ov_info(&state_, 0);
    info = {std::max<int64_t>(ov_pcm_total(&state_, 0), 0), header.channels, static_cast<double>(header.rate), "ogg",
            "lossy"};
    verify_length();
  }

 private:
  bool seek(int64_t frame) override { return ov_pcm_tell(&state_) == frame || ov_pcm_seek(&state_, frame) == 0; }

  int64_t decode(float* target, int64_t most) override {
    float** channels = nullptr;
    const int64_t got = ov_read_float(&state_, &channels, static_cast<int>(most), nullptr);
    if (got < 0 || (got > 0 && ov_info(&state_, -1)->channels != info.channels))
      throw ValueError("the Vorbis data is damaged");
    for (int64_t channel = 0; channel < info.channels; ++channel) {
      for (int64_t i = 0; i < got; ++i) target[i * info.channels + channel] = channels[channel][i];
    }
    return got;
  }

  OggVorbis_File state_;
  std::unique_ptr<OggVorbis_File, decltype(&ov_clear)> file_{nullptr, ov_clear};
};

}  // namespace

DecoderPtr open_vorbis(const Source& source, int64_t start) { return std::make_unique<VorbisDecoder>(source, start); }

}  // namespace tdx::audio
