// MP3, through mpg123 itself: libsndfile stops at an estimate of the length, which cuts some files short.
#include <mpg123.h>

#include <utility>

#include "audio/formats/float_decoder.h"
#include "audio/formats/formats.h"
#include "audio/walk_cache.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

class Mp3Decoder final : public FloatDecoder {
 public:
  Mp3Decoder(const Source& source, int64_t start, std::string path)
      : FloatDecoder(source, start), source_(source), path_(std::move(path)) {
    if (!mp3_) throw std::bad_alloc();
    mpg123_param(mp3_.get(), MPG123_FLAGS, MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2, 0);
    // The index grows with the file, so that a seek passes over the same number of frames at any length.
    constexpr int64_t kBytesPerEntry = 32 << 10, kFewestEntries = 16;
    mpg123_param(mp3_.get(), MPG123_INDEX_SIZE, kFewestEntries + cursor_.size() / kBytesPerEntry, 0);
    mpg123_replace_reader_handle(
        mp3_.get(),
        [](void* cursor, void* target, size_t count) -> ssize_t { return Cursor::at(cursor).read(target, count); },
        [](void* cursor, off_t offset, int whence) -> off_t { return Cursor::at(cursor).seek(offset, whence); },
        nullptr);
    open();
    // Only a Xing header states the length. Without one, mpg123 guesses.
    const std::string first = source.text(start, 44);
    const size_t header = std::min(first.find("Xing"), first.find("Info"));
    if (header != first.npos) info.frames = mpg123_length(mp3_.get());
    if (header == first.npos || !is_long_and_whole(start + static_cast<int64_t>(header))) confirm_length();
  }

  void confirm_length() override {
    if (std::exchange(is_confirmed_, true)) return;
    const int64_t promised = info.frames;
    const Walk walk = walk_once(source_, path_, [&] { return walk_frames(); });
    std::vector<off_t> offsets(walk.offsets.begin(), walk.offsets.end());
    check(mpg123_set_index(mp3_.get(), offsets.data(), walk.step, offsets.size()));
    info.frames = walk.count;
    // Many encoders promise a few frames too many.
    constexpr int64_t kForgiven = 4 * 1152;
    if (promised - info.frames > kForgiven) throw cut_short(info.frames, promised);
  }

 private:
  // Passes over the frames without decoding them.
  Walk walk_frames() {
    while (check(mpg123_framebyframe_next(mp3_.get()))) check_interrupt();
    off_t* offsets = nullptr;
    off_t step = 0;
    size_t size = 0;
    check(mpg123_index(mp3_.get(), &offsets, &step, &size));
    return {mpg123_tell(mp3_.get()), {offsets, offsets + size}, step};
  }

  // Whether a walk would be slow, and the Xing header's count of bytes fits the file, with or without an ID3v1 tag.
  bool is_long_and_whole(int64_t header) const {
    constexpr int64_t kHasBothCounts = 3;
    if (cursor_.size() < kLongFile || !is_plausible(info, cursor_.size())) return false;
    const auto field = [&](int index) {
      return static_cast<int64_t>(source_.number(header + 4 * index, 4, std::endian::big));
    };
    const int64_t rest = cursor_.size() - field(3);
    return (field(1) & kHasBothCounts) == kHasBothCounts && (rest == 0 || rest == kId3v1Size);
  }

  bool seek(int64_t frame) override {
    if (frame == 0) {
      open();
      return true;
    }
    // An MP3 frame may keep its bits in earlier ones. This many always hold them, even at the lowest bit rate.
    mpg123_param(mp3_.get(), MPG123_PREFRAMES, info.sample_rate >= 32000 ? 12 : 28, 0);
    if (mpg123_seek(mp3_.get(), frame, SEEK_SET) != frame) return false;
    // In files joined end to end, mpg123 can't start inside an MP3 frame past those that the first header counts.
    if (mpg123_seek_frame(mp3_.get(), mpg123_tellframe(mp3_.get()), SEEK_SET) < 0) return false;
    const int64_t early = frame - mpg123_tell(mp3_.get());
    return skip(early) == early;
  }

  int64_t decode(float* target, int64_t most) override {
    const size_t frame_size = info.channels * sizeof(float);
    size_t got = 0;
    check(mpg123_read(mp3_.get(), reinterpret_cast<unsigned char*>(target), most * frame_size, &got));
    return static_cast<int64_t>(got / frame_size);
  }

  void open() {
    cursor_.seek(0, SEEK_SET);
    long rate = 0;
    int channels = 0, encoding = 0;
    if (!check(mpg123_open_handle(mp3_.get(), &cursor_)) ||
        !check(mpg123_getformat(mp3_.get(), &rate, &channels, &encoding))) {
      throw ValueError("the file is damaged or cut short: it has no whole MP3 frame");
    }
    if (encoding != MPG123_ENC_FLOAT_32) throw RuntimeError("this build of mpg123 cannot decode to float32");
    info = {info.frames, channels, static_cast<double>(rate), "mp3", "lossy", 0};
  }

  // False at the end of the file.
  bool check(int status) const {
    cursor_.rethrow();
    if (status == MPG123_OK) return true;
    if (status == MPG123_NEW_FORMAT) throw ValueError("the MP3 data changes its sample rate or channels midway");
    // A cut in the last frame, or a long tag after it, ends the sound too.
    if (status == MPG123_DONE || cursor_.position() >= cursor_.size()) return false;
    throw ValueError("the MP3 data is damaged: ", mpg123_strerror(mp3_.get()));
  }

  const Source& source_;
  std::string path_;
  bool is_confirmed_ = false;
  std::unique_ptr<mpg123_handle, decltype(&mpg123_delete)> mp3_{mpg123_new(nullptr, nullptr), mpg123_delete};
};

}  // namespace

DecoderPtr open_mp3(const Source& source, int64_t start, const std::string& path) {
  return std::make_unique<Mp3Decoder>(source, start, path);
}

}  // namespace tdx::audio
