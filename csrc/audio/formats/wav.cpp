#include <algorithm>

#include "audio/formats/formats.h"
#include "audio/formats/pcm.h"

namespace tdx::audio {
namespace {

constexpr int kMostChunks = 1024;
constexpr int64_t kFourGiB = int64_t{1} << 32;

struct Chunk {
  std::string id;
  int64_t body, size;

  int64_t next() const { return body + size + size % 2; }
};

// What programs write as the size when they can't seek back to fill it in: 0, or about 2 or 4 GiB. Some round it down
// to whole frames, or take off the header's size.
bool is_placeholder(int64_t size) {
  const auto just_below = [&](int64_t mark) { return size <= mark && size > mark - 64; };
  return size == 0 || size == 0x7fff0000 || just_below(0x7ffff000) || just_below(0x80000000) || just_below(0xffffffff);
}

class WavParser {
 public:
  WavParser(const Source& source, int64_t start)
      : source_(source),
        start_(start),
        order_(source.text(start, 4) == "RIFX" ? std::endian::big : std::endian::little) {}

  DecoderPtr open() const {
    source_.require(start_, 12);
    if (source_.text(start_ + 8, 4) != "WAVE") throw ValueError("it is a RIFF file, but not WAV");
    std::optional<Chunk> format, long_sizes;
    int64_t position = start_ + 12;
    for (int seen = 0; seen < kMostChunks; ++seen) {
      Chunk chunk = chunk_at(position);
      if (chunk.id == "fmt ") format = chunk;
      if (chunk.id == "ds64") long_sizes = chunk;
      if (chunk.id == "data") {
        if (!format || format->size < 16) throw ValueError("the WAV header has no whole 'fmt' chunk before its data");
        if (long_sizes) chunk.size = std::max<int64_t>(number(long_sizes->body + 8, 8), 0);
        return open_samples(*format, chunk.body, true_size(chunk));
      }
      // Some writers forget to pad a chunk of odd size.
      const bool is_unpadded = chunk.size % 2 && is_chunk(chunk.next() - 1) && source_.text(chunk.next(), 4) != "data";
      position = is_unpadded ? chunk.next() - 1 : chunk.next();
    }
    throw ValueError("the WAV header has no 'data' among its first ", kMostChunks, " chunks");
  }

 private:
  int64_t number(int64_t offset, int width) const {
    return static_cast<int64_t>(source_.number(offset, width, order_));
  }

  Chunk chunk_at(int64_t position) const { return {source_.text(position, 4), position + 8, number(position + 4, 4)}; }

  bool is_chunk(int64_t position) const {
    const std::string id = source_.text(position, 4);
    return position + 8 <= source_.size() && id[0] != ' ' &&
           std::ranges::all_of(id, [](char letter) { return letter >= ' ' && letter <= '~'; });
  }

  // Whether whole chunks, or nothing, fill the file from `position` on.
  bool only_chunks_from(int64_t position) const {
    for (int seen = 0; seen < kMostChunks && is_chunk(position); ++seen) {
      const Chunk chunk = chunk_at(position);
      position = chunk.body + chunk.size == source_.size() ? source_.size() : chunk.next();
    }
    return position == source_.size();
  }

  int64_t true_size(const Chunk& data) const {
    const int64_t rest = source_.size() - data.body;
    if (is_placeholder(data.size) && !only_chunks_from(data.next())) return end_of_streamed_data(data) - data.body;
    source_.require(data.body, data.size);
    // A plain WAV file past 4 GiB holds only the low bits of its size.
    return data.size + (rest - data.size) / kFourGiB * kFourGiB;
  }

  // A streaming writer may add its tags after the sound.
  int64_t end_of_streamed_data(const Chunk& data) const {
    constexpr int64_t kLongestTags = 16 << 10;
    const int64_t from = std::max(data.body, source_.size() - kLongestTags);
    const std::string tail = source_.text(from, kLongestTags);
    int64_t end = source_.size();
    for (const std::string_view id : {"LIST", "id3 ", "ID3 ", "cue "}) {
      const size_t found = tail.find(id);
      if (found != tail.npos && only_chunks_from(from + found)) end = std::min<int64_t>(end, from + found);
    }
    return end;
  }

  std::optional<Coding> coding_of(const Chunk& format, int64_t width) const {
    constexpr int64_t kInteger = 1, kFloat = 3, kALaw = 6, kMuLaw = 7, kExtensible = 0xfffe;
    int64_t tag = number(format.body, 2);
    if (tag == kExtensible && format.size >= 40) tag = number(format.body + 24, 4);
    if (tag == kInteger) return width == 1 ? Coding::unsigned_integer : Coding::signed_integer;
    if (tag == kFloat) return Coding::floating;
    if (tag == kALaw) return Coding::a_law;
    if (tag == kMuLaw) return Coding::mu_law;
    return std::nullopt;
  }

  DecoderPtr open_samples(const Chunk& format, int64_t offset, int64_t size) const {
    const int64_t channels = number(format.body + 2, 2), rate = number(format.body + 4, 4);
    const int64_t frame_size = number(format.body + 12, 2), bits = number(format.body + 14, 2), width = (bits + 7) / 8;
    const std::optional<Coding> coding = coding_of(format, width);
    if (!coding) {
      if (DecoderPtr decoder = open_with_sndfile(source_, start_)) return decoder;
      throw ValueError("the WAV codec ", number(format.body, 2), " is not supported, or its header is damaged");
    }
    if (frame_size == 0 || frame_size != channels * width) {
      throw ValueError("the WAV header is inconsistent: it gives ", channels, " channels of ", bits,
                       " bits, and frames of ", frame_size, " bytes");
    }
    return open_pcm(source_, {size / frame_size, channels, static_cast<double>(rate), "wav", {}, bits},
                    {offset, width, *coding, order_});
  }

  const Source& source_;
  int64_t start_;
  std::endian order_;
};

}  // namespace

DecoderPtr open_wav(const Source& source, int64_t start) { return WavParser(source, start).open(); }

}  // namespace tdx::audio
