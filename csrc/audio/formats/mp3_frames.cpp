// Finding the first frame of an MP3 file. One that was cut from a stream starts in the middle of another.
#include "audio/formats/formats.h"

namespace tdx::audio {
namespace {

constexpr size_t kHeaderSize = 4, kLongestFrame = 1729;

// Eleven set bits, then a version, then layer II or III.
bool starts_with_sync(std::string_view bytes) {
  if (bytes.size() < kHeaderSize || bytes[0] != '\xff') return false;
  return (bytes[1] & 0xe6) == 0xe2 || (bytes[1] & 0xe6) == 0xe4;
}

// 0 unless `bytes` start with a header that gives the size.
size_t frame_size(std::string_view bytes) {
  static constexpr int kMpeg1Layer2[16] = {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384};
  static constexpr int kMpeg1Layer3[16] = {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320};
  static constexpr int kMpeg2[16] = {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160};
  static constexpr int kRates[4][4] = {{11025, 12000, 8000}, {}, {22050, 24000, 16000}, {44100, 48000, 32000}};
  if (!starts_with_sync(bytes)) return 0;
  const int version = bytes[1] >> 3 & 3, padding = bytes[2] >> 1 & 1;
  const bool is_mpeg1 = version == 3, is_layer2 = bytes[1] & 4;
  const int* const bit_rates = !is_mpeg1 ? kMpeg2 : is_layer2 ? kMpeg1Layer2 : kMpeg1Layer3;
  const int kilobits = bit_rates[bytes[2] >> 4 & 15], rate = kRates[version][bytes[2] >> 2 & 3];
  if (kilobits == 0 || rate == 0) return 0;
  const int samples = is_mpeg1 || is_layer2 ? 1152 : 576;
  return samples / 8 * kilobits * 1000 / rate + padding;
}

// The same version, layer and sample rate.
bool are_alike(std::string_view one, std::string_view other) {
  return (one[1] & 0x1e) == (other[1] & 0x1e) && (one[2] & 0x0c) == (other[2] & 0x0c);
}

struct Run {
  int frames = 0;
  bool is_unbroken = false;  // up to the end of the bytes, or to a tag
};

Run run_of_frames(std::string_view bytes) {
  Run run;
  std::string_view rest = bytes;
  for (size_t size; (size = frame_size(rest)) > 0 && are_alike(bytes, rest); ++run.frames) {
    rest.remove_prefix(std::min(size, rest.size()));
  }
  run.is_unbroken = rest.size() < kHeaderSize || rest.starts_with("TAG") || rest.starts_with("APETAG");
  return run;
}

}  // namespace

std::optional<int64_t> first_mp3_frame(const Source& source, int64_t start) {
  if (run_of_frames(source.text(start, kLongestFrame + kHeaderSize)).frames >= 2) return start;
  // Any bytes may look like a header, and other containers hold short runs of frames, so only a long run counts.
  constexpr int64_t kProof = 16 << 10;
  constexpr int kFewestFrames = 4;
  const std::string bytes = source.text(start, kProof);
  for (size_t skipped = 1; skipped < std::min(kLongestFrame, bytes.size()); ++skipped) {
    const Run run = run_of_frames(std::string_view(bytes).substr(skipped));
    if (run.frames >= kFewestFrames && run.is_unbroken) return start + static_cast<int64_t>(skipped);
  }
  // A single frame, or a free bit rate.
  if (starts_with_sync(bytes)) return start;
  return std::nullopt;
}

}  // namespace tdx::audio
