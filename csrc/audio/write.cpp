#include "audio/write.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "audio/samples.h"
#include "support/errors.h"
#include "support/random.h"

namespace tdx::audio {
namespace {

constexpr int64_t kWavHeaderSize = 44, kLargestField = 0xffffffff;

std::string wav_header(int64_t data_size, int64_t channels, int64_t rate, int64_t width, bool as_float) {
  std::string header;
  const auto put = [&](int64_t number, int size) {
    for (int i = 0; i < size; ++i) header.push_back(static_cast<char>(number >> 8 * i));
  };
  header += "RIFF";
  put(kWavHeaderSize - 8 + data_size + data_size % 2, 4);
  header += "WAVEfmt ";
  put(16, 4);  // the size of this chunk
  put(as_float ? 3 : 1, 2);
  put(channels, 2);
  put(rate, 4);
  put(rate * channels * width, 4);
  put(channels * width, 2);
  put(8 * width, 2);
  header += "data";
  put(data_size, 4);
  return header;
}

void require_no_nan(const Tensor& floats) {
  const Tensor dense = floats.contiguous();
  const float* samples = dense.data<float>();
  if (std::any_of(samples, samples + dense.numel(), [](float sample) { return std::isnan(sample); })) {
    throw ValueError("the wave holds NaN, which PCM cannot store");
  }
}

// Keeps the high kWidth bytes of each sample. Floats round to the nearest step, as they do at 16 and 32 bits.
template <int kWidth>
void pack(const Tensor& block, uint8_t* target) {
  constexpr int kShift = 32 - 8 * kWidth;
  const int64_t half = block.dtype() == DType::float32 ? 1 << (kShift - 1) : 0;
  const Tensor wide = as_samples(block, DType::int32).value().contiguous();
  const int32_t* samples = wide.data<int32_t>();
  for (int64_t i = 0, count = wide.numel(); i < count; ++i) {
    // 8-bit WAV is unsigned.
    const int64_t sample = (std::min<int64_t>(samples[i] + half, INT32_MAX) >> kShift) + (kWidth == 1 ? 128 : 0);
    std::memcpy(target + i * kWidth, &sample, kWidth);
  }
}

void encode_block(const Tensor& block, int64_t width, bool as_float, uint8_t* target) {
  if (block.dtype() == DType::float32 && !as_float) require_no_nan(block);
  if (width == 1) return pack<1>(block, target);
  if (width == 3) return pack<3>(block, target);
  const DType dtype = as_float ? DType::float32 : width == 2 ? DType::int16 : DType::int32;
  const Tensor samples = as_samples(block, dtype).value().contiguous();
  std::memcpy(target, samples.data(), samples.nbytes());
}

// False, with errno set, if it fails. It closes the file either way.
bool write_and_close(int descriptor, std::string_view bytes) {
  constexpr size_t kMostAtOnce = size_t{1} << 30;
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), std::min(bytes.size(), kMostAtOnce));
    if (written < 0 && errno != EINTR) break;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return close(descriptor) == 0 && bytes.empty();
}

void write_atomically(const std::string& path, std::string_view bytes) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::is_other(old)) throw ValueError("cannot write '", path, "': it is not a regular file");
  // Writing to a link changes the file behind it.
  const fs::path target = fs::exists(old) ? fs::canonical(path) : fs::path(path);
  const fs::path partial = target.parent_path() / concat(".", fresh_seed(), ".partial");
  const mode_t mode = fs::exists(old) ? static_cast<mode_t>(old.permissions()) : 0666;
  const int descriptor = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) throw OSError(errno, path);
  if (!write_and_close(descriptor, bytes) || rename(partial.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(partial.c_str());
    throw OSError(cause, path);
  }
}

}  // namespace

Bytes encode_wav(const Tensor& wave, double sample_rate, int64_t bits, bool as_float) {
  require_wave(wave);
  if (as_float && bits != 32) throw ValueError("float samples have 32 bits, not ", bits);
  if (bits != 8 && bits != 16 && bits != 24 && bits != 32) throw ValueError("bits must be 8, 16, 24 or 32, not ", bits);
  const int64_t frames = wave.size(0), channels = channels_of(wave), width = bits / 8, frame_size = channels * width;
  if (!(sample_rate >= 1 && sample_rate <= static_cast<double>(kLargestField / frame_size)) ||
      sample_rate != std::floor(sample_rate)) {
    throw ValueError("sr must be a positive whole number that fits a WAV header, not ", sample_rate);
  }
  const int64_t data_size = checked_product(frames, frame_size);
  if (data_size > kLargestField - kWavHeaderSize)
    throw ValueError("a WAV file holds at most 4 GiB, not ", data_size, " bytes");

  const auto file = allocate_storage(kWavHeaderSize + data_size + data_size % 2);
  auto* bytes = reinterpret_cast<uint8_t*>(file->data);
  bytes[file->size - 1] = 0;  // chunks are padded to an even size
  std::memcpy(bytes, wav_header(data_size, channels, static_cast<int64_t>(sample_rate), width, as_float).data(),
              kWavHeaderSize);
  const int64_t step = 8192 / channels;
  for (int64_t start = 0; start < frames; start += step) {
    encode_block(wave.narrow(0, start, std::min(step, frames - start)), width, as_float,
                 bytes + kWavHeaderSize + start * frame_size);
  }
  return {std::string_view(reinterpret_cast<const char*>(bytes), file->size), file};
}

void wav_save_pcm(const Tensor& wave, const std::string& path, double sample_rate, int64_t bits) {
  if (path.find('\0') != path.npos) throw ValueError("the path holds a NUL character");
  write_atomically(path, encode_wav(wave, sample_rate, bits).view);
}

}  // namespace tdx::audio
