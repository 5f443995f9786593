#include "table/sort.h"

#include <algorithm>
#include <span>

#include "support/errors.h"

namespace tdx {
namespace {

// Keys are compared a few bytes at a time, as numbers that lie beside their rows. Comparing whole keys would miss the
// cache at every step, and would read the folders that they share again and again.
constexpr size_t kDigitBytes = 7;

// Packed, since these are what a large manifest needs most memory for, beyond itself.
struct [[gnu::packed]] Row {
  uint64_t digit;
  int32_t number;
  auto operator<=>(const Row&) const = default;
};

// The first bytes of `rest`, and then its length, which tells an end from a NUL and says whether more follows.
uint64_t digit_of(std::string_view rest) {
  uint64_t digit = 0;
  for (size_t i = 0; i < kDigitBytes; ++i) digit = digit << 8 | (i < rest.size() ? static_cast<uint8_t>(rest[i]) : 0);
  return digit << 8 | std::min(rest.size(), kDigitBytes + 1);
}

bool has_more(uint64_t digit) { return (digit & 0xFF) > kDigitBytes; }

bool ascend(const Column& keys) {
  for (int64_t number = 1; number < keys.rows(); ++number) {
    if (keys.text(number - 1) >= keys.text(number)) return false;
  }
  return true;
}

Array numbers_of(const std::vector<Row>& rows) {
  const auto numbers = std::make_shared<std::vector<int32_t>>();
  numbers->reserve(rows.size());
  for (const Row& row : rows) numbers->push_back(row.number);
  return Array({reinterpret_cast<const char*>(numbers->data()), rows.size() * sizeof(int32_t)}, "int32", numbers);
}

}  // namespace

SortedRows sort_rows(const Column& keys) {
  for (int64_t number = 0; number < keys.rows(); ++number) {
    if (keys.kind() != Kind::str || !keys.has(number)) throw ValueError("every key must be text");
  }
  if (ascend(keys)) return {};

  if (keys.rows() > INT32_MAX) throw ValueError("cannot sort more than ", INT32_MAX, " rows");
  std::vector<Row> rows(keys.rows());
  for (int32_t number = 0; number < keys.rows(); ++number) rows[number].number = number;

  std::optional<std::pair<int64_t, int64_t>> duplicate;
  // Runs of rows that agree up to a depth.
  std::vector<std::pair<std::span<Row>, size_t>> runs = {{rows, 0}};
  while (!runs.empty()) {
    const auto [run, depth] = runs.back();
    runs.pop_back();
    for (Row& row : run) row.digit = digit_of(keys.text(row.number).substr(depth));
    if (!std::ranges::is_sorted(run)) std::ranges::sort(run);

    for (auto first = run.begin(), last = first; first != run.end(); first = last) {
      last = std::find_if(first, run.end(), [&](const Row& row) { return row.digit != first->digit; });
      if (last - first == 1) continue;
      if (has_more(first->digit)) {
        runs.emplace_back(std::span(first, last), depth + kDigitBytes);
      } else if (!duplicate || first[1].number < duplicate->second) {
        duplicate = {int64_t{first[0].number}, int64_t{first[1].number}};
      }
    }
  }

  return {numbers_of(rows), duplicate};
}

}  // namespace tdx
