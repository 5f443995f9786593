#include "tensor/copy.h"

#include <cstring>

#include "support/errors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/copy.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tdx::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Elements need not be aligned, so addresses stay in bytes until they reach Highway's unaligned loads and stores.
template <class Tag>
HWY_INLINE auto load(Tag tag, const std::byte* source) {
  return hn::LoadU(tag, reinterpret_cast<const hn::TFromD<Tag>*>(source));
}

template <class Tag>
HWY_INLINE void store(hn::Vec<Tag> vector, Tag tag, std::byte* target) {
  hn::StoreU(vector, tag, reinterpret_cast<hn::TFromD<Tag>*>(target));
}

// Whole vectors of the largest size that fits. A row's last one overlaps the one before it.
template <size_t kBytes = 64>
void copy_runs(const Tile tile, int64_t bytes) {
  const hn::CappedTag<uint8_t, kBytes> tag;
  const int64_t lanes = hn::Lanes(tag);
  if constexpr (kBytes > 1) {
    if (bytes < lanes) return copy_runs<kBytes / 2>(tile, bytes);
  }
  constexpr int64_t kLongRun = 2048;  // from here on, a call to memcpy pays
  for (int64_t index = 0; index < tile.rows; ++index) {
    const Row row = tile.row(index);
    if (bytes >= kLongRun) {
      std::memcpy(row.target, row.source, bytes);
      continue;
    }
    for (int64_t at = 0; at < bytes - lanes; at += lanes) store(load(tag, row.source + at), tag, row.target + at);
    store(load(tag, row.source + bytes - lanes), tag, row.target + bytes - lanes);
  }
}

template <int64_t kWidth>
HWY_INLINE void copy_singly(const Row row, int64_t start) {
#pragma GCC unroll 8
  for (int64_t i = start; i < row.count; ++i) {
    std::memcpy(row.target + i * row.target_step, row.source + i * row.source_step, kWidth);
  }
}

// Copies the start of a row that repeats one element, or that is one channel of two. Returns how many it did.
template <class Lane>
HWY_INLINE int64_t copy_by_vectors(const Row row) {
  constexpr int64_t kWidth = sizeof(Lane);
  const hn::ScalableTag<Lane> tag;
  const int64_t lanes = hn::Lanes(tag);
  int64_t i = 0;
  if (row.source_step == 0 && row.target_step == kWidth) {
    Lane value;
    std::memcpy(&value, row.source, kWidth);
#pragma GCC unroll 4
    for (; i + lanes <= row.count; i += lanes) store(hn::Set(tag, value), tag, row.target + i * kWidth);
  }
#if HWY_TARGET != HWY_SCALAR
  // These read the gap after an element, which the last one may lack.
  if (row.source_step == 2 * kWidth && row.target_step == kWidth) {
    for (; i + lanes < row.count; i += lanes) {
      const std::byte* pairs = row.source + 2 * i * kWidth;
      store(hn::ConcatEven(tag, load(tag, pairs + lanes * kWidth), load(tag, pairs)), tag, row.target + i * kWidth);
    }
  }
#endif
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3  // elsewhere a masked store is slow, or rewrites the gaps
  const auto even = hn::Not(hn::TestBit(hn::Iota(tag, 0), hn::Set(tag, 1)));
  const auto fill_channel = [&](auto pairs_at) HWY_ATTR {
    for (; i + lanes / 2 < row.count; i += lanes / 2) {
      hn::BlendedStore(pairs_at(row.source + i * row.source_step), even, tag,
                       reinterpret_cast<Lane*>(row.target) + 2 * i);
    }
  };
  if (row.source_step == 2 * kWidth && row.target_step == 2 * kWidth) {
    fill_channel([&](const std::byte* source) HWY_ATTR { return load(tag, source); });
  }
  if constexpr (kWidth < 8) {
    if (row.source_step == kWidth && row.target_step == 2 * kWidth) {
      fill_channel([&](const std::byte* source) HWY_ATTR {
        const hn::RepartitionToWide<decltype(tag)> wide;
        return hn::BitCast(tag, hn::PromoteTo(wide, load(hn::Half<decltype(tag)>(), source)));
      });
    }
  }
#endif
  return i;
}

// Two rows that become the two channels of the target.
template <class Lane>
void interleave(const Tile tile) {
  const hn::ScalableTag<Lane> tag;
  const int64_t lanes = hn::Lanes(tag);
  const Row left = tile.row(0), right = tile.row(1);
  int64_t i = 0;
  for (; i + lanes <= left.count; i += lanes) {
    hn::StoreInterleaved2(load(tag, left.source + i * sizeof(Lane)), load(tag, right.source + i * sizeof(Lane)), tag,
                          reinterpret_cast<Lane*>(left.target) + 2 * i);
  }
  copy_singly<sizeof(Lane)>(left, i);
  copy_singly<sizeof(Lane)>(right, i);
}

#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
// A square whose side is 16 bytes. Each round of interleaving moves one bit of the row's index into the column's.
template <class Lane>
HWY_INLINE void transpose_square(const std::byte* source, int64_t source_step, std::byte* target,
                                 int64_t target_pitch) {
  constexpr int kSide = 16 / sizeof(Lane);
  const hn::Full128<Lane> tag;
  hn::Vec<decltype(tag)> lines[kSide], mixed[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) lines[i] = load(tag, source + i * source_step);
#pragma GCC unroll 4
  for (int bit = 1; bit < kSide; bit *= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(tag, lines[i], lines[i + kSide / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(tag, lines[i], lines[i + kSide / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) lines[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) store(lines[i], tag, target + i * target_pitch);
}

// It goes through a buffer, so that each cache line of the tensors is used up at once. Lines that lie a power of two
// apart would otherwise evict each other.
template <class Lane>
HWY_NOINLINE void transpose(const Tile tile) {
  constexpr int64_t kWidth = sizeof(Lane), kSide = 16 / kWidth;
  alignas(64) std::byte buffer[kTileElements * kWidth];
  const int64_t pitch = tile.first.count * kWidth, step = tile.first.source_step;
  for (int64_t i = 0; i < tile.first.count; i += kSide) {
    const int64_t left = std::min(i, tile.first.count - kSide);  // the last square overlaps the one before it
    for (int64_t j = 0; j < tile.rows; j += kSide) {
      const int64_t top = std::min(j, tile.rows - kSide);
      transpose_square<Lane>(tile.first.source + left * step + top * kWidth, step, buffer + top * pitch + left * kWidth,
                             pitch);
    }
  }
  copy_runs({{buffer, kWidth, tile.first.target, kWidth, tile.first.count}, tile.rows, pitch, tile.target_pitch},
            pitch);
}
#endif

template <int64_t kWidth>
void copy_tile(const Tile& tile) {
  const auto [source, source_step, target, target_step, count] = tile.first;
  if (source_step == kWidth && target_step == kWidth) return copy_runs(tile, count * kWidth);
  if constexpr (kWidth <= 8) {
    using Lane = hwy::UnsignedFromSize<kWidth>;
    if (tile.rows == 2 && source_step == kWidth && target_step == 2 * kWidth && tile.target_pitch == kWidth) {
      return interleave<Lane>(tile);
    }
#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE
    if (tile.source_pitch == kWidth && target_step == kWidth && std::min(tile.rows, count) >= 16 / kWidth &&
        tile.rows * count <= kTileElements) {
      return transpose<Lane>(tile);
    }
#endif
    for (int64_t i = 0; i < tile.rows; ++i) copy_singly<kWidth>(tile.row(i), copy_by_vectors<Lane>(tile.row(i)));
  } else {
    for (int64_t i = 0; i < tile.rows; ++i) copy_singly<kWidth>(tile.row(i), 0);
  }
}

}  // namespace

TileCopier find_copier(int64_t width) {
  switch (width) {
    case 1:
      return copy_tile<1>;
    case 2:
      return copy_tile<2>;
    case 4:
      return copy_tile<4>;
    case 8:
      return copy_tile<8>;
    default:
      return copy_tile<16>;
  }
}

}  // namespace tdx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx {

HWY_EXPORT(find_copier);

TileCopier tile_copier(DType dtype) { return HWY_DYNAMIC_DISPATCH(find_copier)(size_of(dtype)); }

void copy_elements(const Tensor& source, const Tensor& target, ForRanges for_ranges) {
  if (source.dtype() != target.dtype()) throw TypeError("cannot copy ", source.dtype(), " into ", target.dtype());
  for_each_tile(source, target, tile_copier(source.dtype()), for_ranges);
}

}  // namespace tdx
#endif
