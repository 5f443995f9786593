// The Matroska container. FFmpeg would silently stop at a cut, and pass over a damaged stretch.
#include "audio/formats/formats.h"
#include "audio/walk_cache.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

ValueError damaged_at(int64_t byte) { return ValueError("the Matroska file is damaged or cut short at byte ", byte); }

// An element's name or size. The first set bit of its first byte tells its width.
struct Number {
  uint64_t value;
  bool is_open;  // a live recording doesn't know the sizes of its segment and its clusters
};

Number read_number(Cursor& cursor) {
  const auto next_byte = [&] {
    uint8_t byte = 0;
    if (cursor.read(&byte, 1) == 1) return byte;
    cursor.rethrow();
    throw damaged_at(cursor.position());
  };
  uint64_t value = next_byte();
  if (value == 0) throw damaged_at(cursor.position() - 1);
  const int width = std::countl_zero(static_cast<uint8_t>(value)) + 1;
  for (int i = 1; i < width; ++i) value = value << 8 | next_byte();
  const uint64_t all_set = (uint64_t{1} << 7 * width) - 1;
  return {value & all_set, (value & all_set) == all_set};
}

// Each element must start where the one before it ends, down to the blocks of sound.
Walk walk_elements(const Source& source, int64_t start) {
  constexpr uint64_t kSegment = 0x08538067, kCluster = 0x0f43b675;
  Cursor cursor(source, 0, source.size());
  cursor.seek(start, SEEK_SET);
  for (int64_t end = source.size(); cursor.position() < end;) {
    check_interrupt();
    const int64_t element = cursor.position();
    const uint64_t name = read_number(cursor).value;
    const Number size = read_number(cursor);
    const bool is_parent = name == kSegment || name == kCluster;
    if (size.is_open && is_parent) continue;
    const int64_t stop = cursor.position() + static_cast<int64_t>(size.value);
    if (size.is_open || stop > end) throw damaged_at(element);
    if (name == kSegment) end = stop;
    if (!is_parent) cursor.seek(stop, SEEK_SET);
  }
  return {};
}

}  // namespace

DecoderPtr open_matroska(const Source& source, int64_t start, const std::string& path) {
  walk_once(source, path, [&] { return walk_elements(source, start); });
  return open_with_ffmpeg(source, {start}, path, "matroska");
}

}  // namespace tdx::audio
