#include "features/spec_augment.h"

#include <algorithm>

#include "audio/levels.h"
#include "audio/read.h"
#include "audio/samples.h"

namespace tdx::features {
namespace {

constexpr int64_t kMostMasks = 10'000;

audio::Span draw_mask(int64_t size, int64_t widest, Random& random) {
  return audio::random_window(size, random.between(0, std::min(widest, size)), random);
}

}  // namespace

TransformPtr spec_augment(Call call, std::string key, int64_t freq_masks, int64_t freq_width, int64_t time_masks,
                          int64_t time_width, double time_fraction, std::optional<double> value) {
  if (std::min({freq_masks, freq_width, time_masks, time_width}) < 0) {
    throw ValueError("the numbers and widths of masks must not be negative");
  }
  if (std::max(freq_masks, time_masks) > kMostMasks)
    throw ValueError("there may be at most ", kMostMasks, " masks of a kind");
  if (!(time_fraction >= 0 && time_fraction <= 1))
    throw ValueError("time_fraction must be from 0 to 1, not ", time_fraction);
  return make_transform(std::move(call), [=](Item& item, Random& random) {
    const Tensor masked = item.tensor(key).clone();
    if (masked.dtype() != DType::float32)
      throw TypeError("the field '", key, "' must be float32, not ", masked.dtype());
    if (masked.ndim() != 2)
      throw ValueError("the field '", key, "' must be [frames, bins], not ", to_string(masked.shape()));
    if (masked.numel() == 0) return;
    const int64_t frames = item.lazy_tensor(key).own_rows(), bins = masked.size(1);  // padding needs no masks
    if (frames == 0) return;
    const auto filler =
        static_cast<float>(value ? *value : audio::mean_of(audio::span_of(masked.narrow(0, 0, frames))));
    float* const data = masked.data<float>();
    for (int64_t i = 0; i < freq_masks; ++i) {
      const audio::Span mask = draw_mask(bins, freq_width, random);
      for (int64_t frame = 0; frame < frames; ++frame)
        std::fill_n(data + frame * bins + mask.start, mask.count, filler);
    }
    const int64_t widest = std::min(time_width, static_cast<int64_t>(time_fraction * static_cast<double>(frames)));
    for (int64_t i = 0; i < time_masks; ++i) {
      const audio::Span mask = draw_mask(frames, widest, random);
      std::fill_n(data + mask.start * bins, mask.count * bins, filler);
    }
    item.set(key, LazyTensor(masked).with_own_rows(frames));
  });
}

}  // namespace tdx::features
