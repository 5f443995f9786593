// What the codecs share whose libraries hand out floats a block at a time.
#pragma once

#include "audio/decoder.h"

namespace tdx::audio {

class FloatDecoder : public Decoder {
 public:
  Tensor read(Span span) final;

 protected:
  FloatDecoder(const Source& source, int64_t start) : cursor_(source, start, source.size()) {}

  // Writes up to `most` frames, and returns how many. 0 means the end.
  virtual int64_t decode(float* target, int64_t most) = 0;
  // False if it can't get there.
  virtual bool seek(int64_t frame) = 0;

  // Decodes and drops up to `count` frames, and returns how many there were.
  int64_t skip(int64_t count);
  // Checks an unlikely `info.frames` by decoding. INT64_MAX stands for an unknown length.
  void verify_length();

  Cursor cursor_;

 private:
  int64_t decode_block(float* target, int64_t most);
};

}  // namespace tdx::audio
