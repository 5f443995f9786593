// KISS FFT has no vector code, but its C++ form takes any type of number. Given four floats that act as one, it does
// four transforms in about the time of one.
#pragma once

#include <complex>
#include <cstring>
#include <kissfft.hh>

namespace tdx::audio {

class Lanes {
 public:
  static constexpr int kCount = 4;

  Lanes() = default;
  // The library makes its tables from plain numbers, and passes them to `cos` and the like. All lanes are then equal.
  Lanes(double number) : floats_(Floats{} + static_cast<float>(number)) {}
  operator double() const { return floats_[0]; }

  static Lanes load(const float* source) {
    Lanes lanes;
    std::memcpy(&lanes.floats_, source, sizeof(Floats));
    return lanes;
  }
  void store(float* target) const { std::memcpy(target, &floats_, sizeof(Floats)); }
  // That lane in all of them.
  Lanes spread(int lane) const { return Lanes(Floats{floats_[lane], floats_[lane], floats_[lane], floats_[lane]}); }

  friend Lanes operator-(Lanes a) { return Lanes(-a.floats_); }
  friend Lanes operator+(Lanes a, Lanes b) { return Lanes(a.floats_ + b.floats_); }
  friend Lanes operator-(Lanes a, Lanes b) { return Lanes(a.floats_ - b.floats_); }
  friend Lanes operator*(Lanes a, Lanes b) { return Lanes(a.floats_ * b.floats_); }
  friend Lanes operator*(Lanes a, double b) { return a * Lanes(b); }
  friend Lanes operator*(size_t a, Lanes b) { return Lanes(static_cast<double>(a)) * b; }
  Lanes& operator+=(Lanes other) { return *this = *this + other; }
  Lanes& operator-=(Lanes other) { return *this = *this - other; }
  Lanes& operator*=(Lanes other) { return *this = *this * other; }

 private:
  using Floats = float __attribute__((vector_size(kCount * sizeof(float))));

  explicit Lanes(Floats floats) : floats_(floats) {}

  Floats floats_;
};

// Threads may share one whose size is a power of two.
using LaneFft = kissfft<Lanes>;

}  // namespace tdx::audio
