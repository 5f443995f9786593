// The C++ that all three sides bind. It does almost nothing, so that what is timed is the binding.
#pragma once

#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <vector>

// pybind11 and cwrapxx share one registry of classes, so each side has a namespace of its own.
namespace SIDE {

struct Point {
  double x, y;
  double sum() const { return x + y; }
};

inline std::int64_t add(std::int64_t a, std::int64_t b) { return a + b; }
inline double scale(double x, double factor, double offset) { return x * factor + offset; }
inline double dot(const Point& a, const Point& b) { return a.x * b.x + a.y * b.y; }
inline Point mirror(const Point& point) { return {point.y, point.x}; }

inline std::int64_t pick(const std::string&) { return 1; }
inline std::int64_t pick(const Point&) { return 2; }
inline std::int64_t pick(std::int64_t, std::int64_t) { return 3; }
inline std::int64_t pick(double) { return 4; }

inline double total(const std::vector<double>& values) { return std::reduce(values.begin(), values.end()); }

inline std::vector<std::int64_t> count_to(std::int64_t end) {
  std::vector<std::int64_t> values(static_cast<std::size_t>(end));
  std::iota(values.begin(), values.end(), 0);
  return values;
}

inline double first_and_last(std::span<const double> values) { return values.front() + values.back(); }

inline std::map<std::string, std::int64_t> same(std::map<std::string, std::int64_t> table) { return table; }

}  // namespace SIDE
