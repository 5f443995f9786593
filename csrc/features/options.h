// The numbers that define a spectrogram or a log-mel. torchdataxx/features.py works them out from a preset.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tdx::features {

// The weights of one mel filter, from its first bin on.
struct Band {
  int64_t first_bin = 0;
  std::vector<float> weights;
};

struct SpectralOptions {
  std::string wave_key, sr_key, out_key;
  bool may_overwrite = true;
  int64_t sample_rate = 0;
  int64_t pad_to = 0;  // the length to which zeros first extend the wave; 0 for none

  int64_t n_fft = 0, hop_length = 0;
  std::vector<float> window;              // as long as a frame; zeros fill the rest of the FFT
  int64_t pad_before = 0, pad_after = 0;  // samples mirrored at each end
  bool mirror_repeats_edge = false;       // "b a | a b c" rather than "c b | a b c"
  bool remove_offset = false;
  float preemphasis = 0;  // only for a window that starts with 0, which hides how a frame's first sample is treated

  bool is_power = false;
  float epsilon = 0;        // added to the power, before any root
  std::vector<Band> bands;  // none for a spectrogram
  float floor = 0;          // of a band, before the log
  bool is_whisper = false;
};

}  // namespace tdx::features
