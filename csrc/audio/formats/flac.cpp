#include <FLAC/stream_decoder.h>

#include <algorithm>

#include "audio/formats/formats.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

class FlacDecoder final : public Decoder {
 public:
  FlacDecoder(const Source& source, int64_t start)
      : source_(source), start_(start), cursor_(source, start, source.size()) {
    if (!flac_ ||
        FLAC__stream_decoder_init_stream(flac_.get(), on_read, on_seek, on_tell, on_length, on_eof, on_block,
                                         on_metadata, on_error, this) != FLAC__STREAM_DECODER_INIT_STATUS_OK) {
      throw std::bad_alloc();
    }
    const bool has_header = FLAC__stream_decoder_process_until_end_of_metadata(flac_.get());
    cursor_.rethrow();
    if (!has_header || problem_ || info.bits < 4) throw ValueError("the FLAC header is damaged or cut short");
    if (!is_plausible(info, source.size())) count_frames();
  }

  Tensor read(Span span) override {
    samples_ = Tensor::empty({span.count, info.channels}, info.bits <= 16 ? DType::int16 : DType::int32);
    wanted_ = span;
    if (span.count > 0 && span.start != position_) {
      position_ = span.start;
      // libFLAC hands over the block that it lands in, from the wanted sample on.
      const bool found = FLAC__stream_decoder_seek_absolute(flac_.get(), span.start);
      check();
      if (!found) throw ValueError("the file is damaged or cut short: sample ", span.start, " is missing");
    }
    while (span.count > 0 && position_ < span.end()) {
      if (!decode_block()) throw cut_short(position_, info.frames);
    }
    return *std::move(samples_);
  }

 private:
  // False at the end of the file.
  bool decode_block() {
    check_interrupt();
    blocks_ = 0;
    FLAC__stream_decoder_process_single(flac_.get());
    // Before 1.5, libFLAC fills a gap between two good blocks with blocks of silence, and reports no error.
    if (blocks_ > 1) problem_ = "a block is missing";
    check();
    return blocks_ > 0;
  }

  void check() const {
    cursor_.rethrow();
    if (problem_) throw ValueError("the FLAC data is damaged or cut short near sample ", position_, ": ", problem_);
  }

  // For a header that gives no length, as when it was written to a pipe, or an unlikely one.
  void count_frames() {
    const int64_t promised = info.frames;
    while ((promised > 0 ? position_ < promised : !is_after_last_block()) && decode_block()) continue;
    if (position_ < promised) throw cut_short(position_, promised);
    if (promised == 0) {
      if (!ended_cleanly_) throw ValueError("the file is cut short after sample ", position_);
      info.frames = position_;
    }
  }

  bool is_after_last_block() {
    FLAC__uint64 consumed = 0;
    FLAC__stream_decoder_get_decode_position(flac_.get(), &consumed);
    const int64_t end = start_ + static_cast<int64_t>(consumed), rest = source_.size() - end;
    const std::string next = source_.text(end, 8);
    ended_cleanly_ =
        rest == 0 || (rest == kId3v1Size && next.starts_with("TAG")) || next.starts_with("ID3") || next == "APETAGEX";
    return ended_cleanly_;
  }

  void take_block(const FLAC__FrameHeader& header, const FLAC__int32* const channels[]) {
    if (header.channels != info.channels || header.bits_per_sample != info.bits ||
        header.sample_rate != info.sample_rate) {
      problem_ = "a block's format differs from the header's";
    }
    if (problem_) return;
    const int64_t count = std::min<int64_t>(header.blocksize, wanted_.end() - position_);
    if (count > 0) info.bits <= 16 ? interleave<int16_t>(channels, count) : interleave<int32_t>(channels, count);
    position_ += header.blocksize;
    ++blocks_;
  }

  template <class Sample>
  void interleave(const FLAC__int32* const channels[], int64_t count) {
    const int64_t step = info.channels;
    const auto shift = static_cast<int>(8 * sizeof(Sample) - info.bits);
    Sample* target = samples_->data<Sample>() + (position_ - wanted_.start) * step;
    // Mono is the usual case, and compilers vectorise a dense loop of fixed length.
    int64_t done = 0;
    for (; step == 1 && done + 32 <= count; done += 32) {
      const FLAC__int32* __restrict source = channels[0] + done;
      for (int i = 0; i < 32; ++i) target[done + i] = static_cast<Sample>(source[i] << shift);
    }
    for (int64_t channel = 0; channel < step; ++channel) {
      const FLAC__int32* source = channels[channel];
      for (int64_t i = done; i < count; ++i) target[i * step + channel] = static_cast<Sample>(source[i] << shift);
    }
  }

  static FlacDecoder& self(void* context) { return *static_cast<FlacDecoder*>(context); }

  static FLAC__StreamDecoderReadStatus on_read(const FLAC__StreamDecoder*, FLAC__byte* target, size_t* count,
                                               void* context) {
    *count = self(context).cursor_.read(target, static_cast<int64_t>(*count));
    return *count > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
  }

  static FLAC__StreamDecoderSeekStatus on_seek(const FLAC__StreamDecoder*, FLAC__uint64 offset, void* context) {
    const bool moved = self(context).cursor_.seek(static_cast<int64_t>(offset), SEEK_SET) >= 0;
    return moved ? FLAC__STREAM_DECODER_SEEK_STATUS_OK : FLAC__STREAM_DECODER_SEEK_STATUS_ERROR;
  }

  static FLAC__StreamDecoderTellStatus on_tell(const FLAC__StreamDecoder*, FLAC__uint64* offset, void* context) {
    *offset = self(context).cursor_.position();
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
  }

  static FLAC__StreamDecoderLengthStatus on_length(const FLAC__StreamDecoder*, FLAC__uint64* size, void* context) {
    *size = self(context).cursor_.size();
    return FLAC__STREAM_DECODER_LENGTH_STATUS_OK;
  }

  static FLAC__bool on_eof(const FLAC__StreamDecoder*, void* context) {
    return self(context).cursor_.position() >= self(context).cursor_.size();
  }

  static FLAC__StreamDecoderWriteStatus on_block(const FLAC__StreamDecoder*, const FLAC__Frame* block,
                                                 const FLAC__int32* const channels[], void* context) {
    self(context).take_block(block->header, channels);
    return self(context).problem_ ? FLAC__STREAM_DECODER_WRITE_STATUS_ABORT
                                  : FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
  }

  static void on_metadata(const FLAC__StreamDecoder*, const FLAC__StreamMetadata* metadata, void* context) {
    const auto& stream = metadata->data.stream_info;  // the only kind that libFLAC reports by default
    self(context).info = {static_cast<int64_t>(stream.total_samples),
                          stream.channels,
                          static_cast<double>(stream.sample_rate),
                          "flac",
                          "pcm",
                          stream.bits_per_sample};
  }

  // libFLAC would go on, with silence in place of what it lost.
  static void on_error(const FLAC__StreamDecoder*, FLAC__StreamDecoderErrorStatus status, void* context) {
    self(context).problem_ =
        status == FLAC__STREAM_DECODER_ERROR_STATUS_FRAME_CRC_MISMATCH ? "a checksum is wrong" : "a block is malformed";
  }

  const Source& source_;
  int64_t start_;
  Cursor cursor_;
  std::unique_ptr<FLAC__StreamDecoder, decltype(&FLAC__stream_decoder_delete)> flac_{FLAC__stream_decoder_new(),
                                                                                     FLAC__stream_decoder_delete};
  int64_t position_ = 0;  // of the next frame
  int blocks_ = 0;        // that the last call of libFLAC handed over
  Span wanted_{0, 0};
  std::optional<Tensor> samples_;
  const char* problem_ = nullptr;
  bool ended_cleanly_ = false;
};

}  // namespace

DecoderPtr open_flac(const Source& source, int64_t start) { return std::make_unique<FlacDecoder>(source, start); }

}  // namespace tdx::audio
