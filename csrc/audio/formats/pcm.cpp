#include "audio/formats/pcm.h"

#include <algorithm>
#include <cstring>

namespace tdx::audio {
namespace {

static_assert(std::endian::native == std::endian::little);

// The two expansions of ITU-T G.711.
constexpr int16_t expand_mu_law(uint8_t code) {
  code = ~code;
  const int magnitude = (((code & 0x0f) * 8 + 132) << (code >> 4 & 7)) - 132;
  return static_cast<int16_t>(code & 0x80 ? -magnitude : magnitude);
}

constexpr int16_t expand_a_law(uint8_t code) {
  code ^= 0x55;
  const int segment = code >> 4 & 7, step = (code & 0x0f) * 16 + 8;
  const int magnitude = segment == 0 ? step : (step + 256) << (segment - 1);
  return static_cast<int16_t>(code & 0x80 ? magnitude : -magnitude);
}

// The 16-bit value of each 8-bit code, by Coding.
constexpr auto kExpansions = [] {
  std::array<std::array<int16_t, 256>, 5> tables{};
  for (int code = 0; code < 256; ++code) {
    tables[static_cast<int>(Coding::signed_integer)][code] = static_cast<int16_t>(code << 8);
    tables[static_cast<int>(Coding::unsigned_integer)][code] = static_cast<int16_t>((code - 128) * 256);
    tables[static_cast<int>(Coding::mu_law)][code] = expand_mu_law(code);
    tables[static_cast<int>(Coding::a_law)][code] = expand_a_law(code);
  }
  return tables;
}();

template <class Number>
Number load(const uint8_t* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

class PcmDecoder final : public Decoder {
 public:
  PcmDecoder(const Source& source, PcmLayout layout) : source_(source), layout_(layout) {}

  Tensor read(Span span) override {
    switch (layout_.width) {
      case 1: {
        const auto& expansions = kExpansions[static_cast<int>(layout_.coding)];
        return unpack<1, int16_t>(span, DType::int16, [&](const uint8_t* bytes) { return expansions[*bytes]; });
      }
      case 2:
        return read_as_stored<int16_t>(span, DType::int16);
      case 3:
        return unpack<3, int32_t>(span, DType::int32, [](const uint8_t* bytes) { return load<uint32_t>(bytes) << 8; });
      case 4:
        return read_as_stored<int32_t>(span, layout_.coding == Coding::floating ? DType::float32 : DType::int32);
      default:
        return unpack<8, float>(span, DType::float32, [](const uint8_t* bytes) { return load<double>(bytes); });
    }
  }

 private:
  int64_t offset_of(Span span) const { return layout_.offset + span.start * info.channels * layout_.width; }

  template <class Sample>
  Tensor read_as_stored(Span span, DType dtype) const {
    if (layout_.order == std::endian::big) return unpack<sizeof(Sample), Sample>(span, dtype, load<Sample>);
    return source_.tensor(offset_of(span), {span.count, info.channels}, dtype);
  }

  // Works in blocks that stay in the cache. `decode` sees a little-endian sample, and may look one byte past it.
  template <int kWidth, class Sample>
  Tensor unpack(Span span, DType dtype, auto decode) const {
    constexpr int64_t kBlock = (int64_t{48} << 10) / kWidth;
    uint8_t block[kBlock * kWidth + 1];
    Tensor samples = Tensor::empty({span.count, info.channels}, dtype);
    for (int64_t done = 0, total = samples.numel(); done < total; done += kBlock) {
      const int64_t count = std::min(kBlock, total - done);
      source_.read(offset_of(span) + done * kWidth, count * kWidth, block);
      block[count * kWidth] = 0;
      if (layout_.order == std::endian::big) {
        for (int64_t i = 0; i < count; ++i) std::reverse(block + i * kWidth, block + (i + 1) * kWidth);
      }
      Sample* target = samples.data<Sample>() + done;
      for (int64_t i = 0; i < count; ++i) target[i] = static_cast<Sample>(decode(block + i * kWidth));
    }
    return samples;
  }

  const Source& source_;
  PcmLayout layout_;
};

bool is_supported(const PcmLayout& layout) {
  if (layout.coding == Coding::floating) return layout.width == 4 || layout.width == 8;
  return layout.width == 1 || (layout.coding == Coding::signed_integer && layout.width >= 2 && layout.width <= 4);
}

}  // namespace

DecoderPtr open_pcm(const Source& source, Info info, PcmLayout layout) {
  if (!is_supported(layout)) throw ValueError("its ", info.bits, "-bit samples are not supported in this coding");
  source.require(layout.offset, info.frames * info.channels * layout.width);
  constexpr const char* kEncodings[] = {"pcm", "pcm", "float", "mu-law", "a-law"};
  info.encoding = kEncodings[static_cast<int>(layout.coding)];
  auto decoder = std::make_unique<PcmDecoder>(source, layout);
  decoder->info = std::move(info);
  return decoder;
}

}  // namespace tdx::audio
