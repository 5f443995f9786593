#include "python/containers.h"

#include "audio/formats/formats.h"
#include "audio/samples.h"
#include "python/errors.h"
#include "python/hooks.h"
#include "python/tensors.h"
#include "python/values.h"
#include "support/interrupt.h"

namespace tdx::python {
namespace {

// The core adds the file's name to a ValueError, but only to its own.
template <class Body>
auto with_gil_and_value_errors(Body body) {
  return with_gil([&] {
    try {
      return body();
    } catch (py::error_already_set& error) {
      if (!error.matches(PyExc_ValueError)) throw;
      throw ValueError(to_text(py::str(error.value())).value_or("the file is damaged"));
    }
  });
}

class ContainerDecoder final : public audio::Decoder {
 public:
  ContainerDecoder(const Source& source, const std::vector<int64_t>& starts, const std::string& path,
                   const std::string& format) {
    with_gil_and_value_errors([&] {
      const py::object file = path.empty() ? py::object(py::bytes(source.text(0, source.size()))) : from_text(path);
      py::list offsets;
      for (const int64_t start : starts) offsets.append(start);
      const py::object track = hooks->open_track(file, offsets, format);
      info = {track.attr("frames").cast<int64_t>(),       track.attr("channels").cast<int64_t>(),
              track.attr("sample_rate").cast<double>(),   format,
              track.attr("encoding").cast<std::string>(), track.attr("bits").cast<int64_t>()};
      track_ = share(track);
    });
  }

  // It takes a block at a time, so that closing a pipeline doesn't wait for a long file.
  Tensor read(audio::Span span) override {
    Tensor samples = Tensor::empty({span.count, info.channels}, info.encoding == "pcm" ? DType::int32 : DType::float32);
    const Reference blocks = with_gil([&] { return share(hooks->decode_track(track_.get(), span.start, span.count)); });
    for (int64_t done = 0; done < span.count;) {
      check_interrupt();
      with_gil_and_value_errors([&] {
        const py::object array = hooks->next_block(blocks.get());
        if (array.is_none()) throw audio::cut_short(span.start + done, info.frames);
        const Tensor block = to_tensor(array);
        audio::convert_samples(block, samples.narrow(0, done, block.size(0)));
        done += block.size(0);
      });
    }
    return samples;
  }

 private:
  Reference track_;
};

}  // namespace

audio::DecoderPtr open_container(const Source& source, const std::vector<int64_t>& starts, const std::string& path,
                                 const std::string& format) {
  return std::make_unique<ContainerDecoder>(source, starts, path, format);
}

}  // namespace tdx::python
