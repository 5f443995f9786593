#include "features/spec_augment.h"

#include <algorithm>
#include <cmath>

#include "audio/levels.h"
#include "audio/read.h"
#include "audio/samples.h"
#include "features/field.h"
#include "features/stretch.h"
#include "tensor/copy.h"

namespace tdx::features {
namespace {

constexpr int64_t kMostMasks = 10'000;

struct Masks {
  int64_t count, widest;

  audio::Span draw(int64_t size, Random& random) const {
    return audio::random_window(size, random.between(0, std::min(widest, size)), random);
  }
};

// Checkpoints depend on the order of its draws, so an option that is off draws nothing.
struct SpecAugment {
  std::string key;
  Masks bands, stretches;
  double time_fraction;
  std::optional<double> value, total_time_fraction;
  int64_t time_warp;
  double probability;

  // A copy in which one of the first `frames` frames has moved, and those on either side of it have followed.
  Tensor warped(const Tensor& source, int64_t frames, Random& random) const {
    if (time_warp == 0 || time_warp >= frames / 2) return source.clone();
    const int64_t from = random.between(time_warp + 1, frames - time_warp - 1);
    const int64_t to = from + random.between(-time_warp, time_warp), padding = source.size(0) - frames;
    const Tensor target = Tensor::empty(source.shape(), DType::float32);
    stretch(source.narrow(0, 0, from), target.narrow(0, 0, to));
    stretch(source.narrow(0, from, frames - from), target.narrow(0, to, frames - to));
    copy_elements(source.narrow(0, frames, padding), target.narrow(0, frames, padding));
    return target;
  }

  // Under a cap on their total, they are the fewest masks that could reach it, and each gets an equal share.
  Masks stretches_for(int64_t frames) const {
    const auto length = static_cast<double>(frames);
    const int64_t widest = std::min(stretches.widest, static_cast<int64_t>(time_fraction * length));
    if (!total_time_fraction || widest == 0) return {stretches.count, widest};
    const double total = *total_time_fraction * length;
    const auto count = std::min(stretches.count, static_cast<int64_t>(std::ceil(total / static_cast<double>(widest))));
    if (count == 0) return {0, 0};
    return {count, std::min(widest, static_cast<int64_t>(total) / count)};
  }

  void mask(const Tensor& features, Random& random) const {
    const int64_t frames = features.size(0), bins = features.size(1);
    const auto filler = static_cast<float>(value ? *value : audio::mean_of(audio::span_of(features)));
    float* const data = features.data<float>();
    for (int64_t i = 0; i < bands.count; ++i) {
      const audio::Span band = bands.draw(bins, random);
      for (int64_t frame = 0; frame < frames; ++frame)
        std::fill_n(data + frame * bins + band.start, band.count, filler);
    }
    const Masks masks = stretches_for(frames);
    for (int64_t i = 0; i < masks.count; ++i) {
      const audio::Span rows = masks.draw(frames, random);
      std::fill_n(data + rows.start * bins, rows.count * bins, filler);
    }
  }

  void operator()(Item& item, Random& random) const {
    const Tensor source = frames_of(item, key);
    const int64_t frames = item.lazy_tensor(key).own_rows();  // padding is left as it is
    if (source.numel() == 0 || frames == 0) return;
    if (probability < 1 && random.uniform() >= probability) return;
    const Tensor result = warped(source, frames, random);
    mask(result.narrow(0, 0, frames), random);
    item.set(key, LazyTensor(result).with_own_rows(frames));
  }
};

}  // namespace

TransformPtr spec_augment(Call call, std::string key, int64_t freq_masks, int64_t freq_width, int64_t time_masks,
                          int64_t time_width, double time_fraction, std::optional<double> value,
                          std::optional<double> total_time_fraction, int64_t time_warp, double probability) {
  if (std::min({freq_masks, freq_width, time_masks, time_width}) < 0) {
    throw ValueError("the numbers and widths of masks must not be negative");
  }
  if (std::max(freq_masks, time_masks) > kMostMasks)
    throw ValueError("there may be at most ", kMostMasks, " masks of a kind");
  if (time_warp < 0) throw ValueError("time_warp must not be negative");
  require_share("time_fraction", time_fraction);
  require_share("total_time_fraction", total_time_fraction.value_or(1));
  require_share("probability", probability);
  const Masks bands{freq_masks, freq_width}, stretches{time_masks, time_width};
  return make_transform(std::move(call), SpecAugment{key, bands, stretches, time_fraction, value, total_time_fraction,
                                                     time_warp, probability});
}

}  // namespace tdx::features
