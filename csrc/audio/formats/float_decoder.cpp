#include "audio/formats/float_decoder.h"

#include <algorithm>
#include <vector>

#include "audio/formats/formats.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

constexpr int64_t kBlock = 1 << 16;  // samples between two looks at Ctrl-C

}  // namespace

Tensor FloatDecoder::read(Span span) {
  const bool found = span.count == 0 || seek(span.start);
  cursor_.rethrow();
  if (!found) throw ValueError("the file is damaged before sample ", span.start);
  Tensor samples = Tensor::empty({span.count, info.channels}, DType::float32);
  for (int64_t done = 0, got; done < span.count; done += got) {
    got = decode_block(samples.data<float>() + done * info.channels, span.count - done);
    if (got == 0) throw cut_short(span.start + done, info.frames);
  }
  return samples;
}

int64_t FloatDecoder::skip(int64_t count) {
  std::vector<float> scratch(kBlock);
  int64_t done = 0;
  for (int64_t got = 1; done < count && got > 0; done += got) got = decode_block(scratch.data(), count - done);
  return done;
}

void FloatDecoder::verify_length() {
  if (is_plausible(info, cursor_.size())) return;
  // No codec packs more, but libsndfile can make up frames without end from a damaged Opus page.
  constexpr int64_t kMostFramesPerByte = 4096;
  const int64_t most = kMostFramesPerByte * cursor_.size(), found = skip(std::min(info.frames, most));
  if (found == most) throw ValueError("the file is damaged: it gives more samples than its size allows");
  if (found < info.frames && info.frames != INT64_MAX) throw cut_short(found, info.frames);
  info.frames = found;
}

int64_t FloatDecoder::decode_block(float* target, int64_t most) {
  check_interrupt();
  const int64_t got = decode(target, std::min(most, kBlock / info.channels));
  cursor_.rethrow();
  return got;
}

}  // namespace tdx::audio
