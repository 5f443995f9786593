// The stuff that checkpoints are made of.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tdx {

// An immutable tree of whole numbers, cheap to copy because it shares its branches. Each element of a stream carries
// two: a recipe, from which its stage can make it again, and a mark, from which the stream can continue after it.
//
// The empty trace marks the start of a stream. It reads as zero, and as a list of further empty traces.
class Trace {
 public:
  Trace() = default;
  Trace(int64_t number) : value_(number) {}
  explicit Trace(std::vector<Trace> list) : value_(std::make_shared<const std::vector<Trace>>(std::move(list))) {}
  // The recipe of an element that failed.
  explicit Trace(std::string message) : value_(std::make_shared<const std::string>(std::move(message))) {}

  template <class... Parts>
  static Trace of(Parts... parts) {
    std::vector<Trace> list;
    list.reserve(sizeof...(parts));
    (list.emplace_back(std::move(parts)), ...);
    return Trace(std::move(list));
  }

  bool is_empty() const { return value_.index() == 0; }
  bool is_number() const { return value_.index() == 1; }
  const std::string* message() const;

  // A trace of another form, or a number outside 0..most, is from a damaged checkpoint, and an error.
  int64_t number(int64_t most = INT64_MAX / 2) const;
  std::span<const Trace> list() const;
  const Trace& operator[](size_t index) const;

  uint64_t hash() const;

 private:
  using Branch = std::shared_ptr<const std::vector<Trace>>;
  std::variant<std::monostate, int64_t, Branch, std::shared_ptr<const std::string>> value_;
};

[[noreturn]] void throw_damaged_checkpoint();

}  // namespace tdx
