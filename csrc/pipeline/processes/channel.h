// Carries items between two runs of this same program, over a local socket. Tensors and bytes go from their own memory
// into the socket, and from there into the memory that they keep.
#pragma once

#include <functional>

#include "item/item.h"

namespace tdx {

// What a channel can carry: any value but an object, or a tensor on another device.
bool is_plain(const Value& value);

// An item, and fields that say more about it. All their values are plain.
struct Message {
  Item envelope, item;
};

// One thread at a time uses it. After any exception it is of no more use.
class Channel {
 public:
  // The other end has gone.
  struct Closed {};

  // It owns the descriptor. `while_waiting` runs now and then during a wait, which it may end by throwing.
  Channel(int descriptor, std::function<void()> while_waiting);
  Channel(const Channel&) = delete;
  ~Channel();

  void send(const Message& message);
  Message receive();

 private:
  template <class Number>
  void put(Number number);
  void put_text(std::string_view text);
  void put_value(const Value& value);
  void put_item(const Item& item);
  void put_memory(const void* data, size_t size);
  void write(std::string_view bytes);

  template <class Number>
  Number get();
  std::string get_text();
  Value get_value();
  Item get_item();
  void get_memory(void* target, size_t size);
  size_t read_some(char* target, size_t size);

  const int descriptor_;
  const std::function<void()> while_waiting_;
  // Small values are gathered, so that most messages take a system call or two.
  std::string outgoing_, incoming_;
  std::string_view unread_;
};

}  // namespace tdx
