// The vector loops that fill batches, dispatched at run time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tdx {

// Stores that bypass the cache don't read the line that they replace, which halves the memory traffic. They pay off
// when the whole output is too large to stay in the cache anyway.
enum class Stores { cached, streaming };

Stores stores_for(int64_t output_bytes);

// target[i] = source[i] / 32768
void pcm16_to_float(const int16_t* source, float* target, int64_t count, Stores stores = Stores::cached);

void copy_bytes(const std::byte* source, std::byte* target, int64_t count, Stores stores);
void zero_bytes(std::byte* target, int64_t count, Stores stores);

}  // namespace tdx
