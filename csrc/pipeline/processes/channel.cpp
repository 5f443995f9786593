#include "pipeline/processes/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

constexpr size_t kGatheredBytes = 16 << 10;
// The system may grant less. The more it holds, the fewer turns the two sides take over a long clip.
constexpr int kSocketBytes = 4 << 20;

enum class ValueKind : uint8_t { none, flag, integer, real, text, bytes, tensor };

// After a system call that moved nothing. It returns if the call is worth making again.
void require_open(ssize_t result) {
  if (result == 0 || errno == EPIPE || errno == ECONNRESET) throw Channel::Closed();
  if (errno != EAGAIN && errno != EINTR) throw OSError(errno, "the socket of a worker process");
}

}  // namespace

bool is_plain(const Value& value) {
  if (const auto* tensor = std::get_if<LazyTensor>(&value)) return tensor->stored().device().is_cpu();
  return !std::holds_alternative<ObjectPtr>(value);
}

Channel::Channel(int descriptor, std::function<void()> while_waiting)
    : descriptor_(descriptor), while_waiting_(std::move(while_waiting)), incoming_(kGatheredBytes, '\0') {
  const timeval patience{.tv_usec = std::chrono::microseconds(kInterruptLatency).count()};
  setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &kSocketBytes, sizeof kSocketBytes);
}

Channel::~Channel() { close(descriptor_); }

void Channel::send(const Message& message) {
  put_item(message.envelope);
  put_item(message.item);
  write(outgoing_);
  outgoing_.clear();
}

template <class Number>
void Channel::put(Number number) {
  put_memory(&number, sizeof number);
}

void Channel::put_text(std::string_view text) {
  put(text.size());
  put_memory(text.data(), text.size());
}

void Channel::put_value(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) {
    put(ValueKind::flag);
    put(*flag);
  } else if (const auto* integer = std::get_if<int64_t>(&value)) {
    put(ValueKind::integer);
    put(*integer);
  } else if (const auto* real = std::get_if<double>(&value)) {
    put(ValueKind::real);
    put(*real);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    put(ValueKind::text);
    put_text(*text);
  } else if (const auto* bytes = std::get_if<Bytes>(&value)) {
    put(ValueKind::bytes);
    put_text(bytes->view);
  } else if (const auto* lazy = std::get_if<LazyTensor>(&value)) {
    const Tensor tensor = lazy->stored().contiguous();
    put(ValueKind::tensor);
    put(tensor.dtype());
    put(tensor.ndim());
    for (const int64_t size : tensor.shape()) put(size);
    put(lazy->is_pcm16());
    put(lazy->is_padded() ? lazy->own_rows() : int64_t{-1});
    put_memory(tensor.data(), tensor.nbytes());
  } else {
    put(ValueKind::none);
  }
}

void Channel::put_item(const Item& item) {
  put(item.size());
  for (const auto& [name, value] : item) {
    put_text(name);
    put_value(value);
  }
}

void Channel::put_memory(const void* data, size_t size) {
  const std::string_view bytes(static_cast<const char*>(data), size);
  if (size < kGatheredBytes) {
    outgoing_ += bytes;
    return;
  }
  write(outgoing_);
  outgoing_.clear();
  write(bytes);
}

void Channel::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(count);
    } else {
      require_open(count);
      while_waiting_();
    }
  }
}

Message Channel::receive() { return {get_item(), get_item()}; }

template <class Number>
Number Channel::get() {
  Number number;
  get_memory(&number, sizeof number);
  return number;
}

std::string Channel::get_text() {
  std::string text(get<size_t>(), '\0');
  get_memory(text.data(), text.size());
  return text;
}

Value Channel::get_value() {
  const auto kind = get<ValueKind>();
  if (kind == ValueKind::none) return None();
  if (kind == ValueKind::flag) return get<bool>();
  if (kind == ValueKind::integer) return get<int64_t>();
  if (kind == ValueKind::real) return get<double>();
  if (kind == ValueKind::text) return get_text();
  if (kind == ValueKind::bytes) return Bytes::own(get_text());
  const auto dtype = get<DType>();
  Dims shape(get<int64_t>());
  for (int64_t& size : shape) size = get<int64_t>();
  const auto is_pcm16 = get<bool>();
  const auto own_rows = get<int64_t>();
  Tensor tensor = Tensor::empty(std::move(shape), dtype);
  get_memory(tensor.data(), tensor.nbytes());
  const LazyTensor lazy = is_pcm16 ? LazyTensor::from_pcm16(std::move(tensor)) : LazyTensor(std::move(tensor));
  return own_rows < 0 ? lazy : lazy.with_own_rows(own_rows);
}

Item Channel::get_item() {
  std::vector<Field> fields(get<size_t>());
  for (Field& field : fields) field = {get_text(), get_value()};
  return Item(std::move(fields));
}

void Channel::get_memory(void* target, size_t size) {
  char* const bytes = static_cast<char*>(target);
  for (size_t done = 0; done < size;) {
    if (!unread_.empty()) {
      const size_t count = unread_.copy(bytes + done, size - done);
      unread_.remove_prefix(count);
      done += count;
    } else if (size - done >= kGatheredBytes) {
      done += read_some(bytes + done, size - done);
    } else {
      unread_ = {incoming_.data(), read_some(incoming_.data(), incoming_.size())};
    }
  }
}

size_t Channel::read_some(char* target, size_t size) {
  while (true) {
    const ssize_t count = recv(descriptor_, target, size, 0);
    if (count > 0) return count;
    require_open(count);
    while_waiting_();
  }
}

}  // namespace tdx
