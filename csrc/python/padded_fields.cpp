#include "python/padded_fields.h"

#include <algorithm>

#include "python/tensors.h"
#include "python/values.h"

namespace tdx::python {

PaddedFields::PaddedFields(const Item& item) {
  for (const auto& [name, value] : item) {
    const auto* tensor = std::get_if<LazyTensor>(&value);
    if (tensor && tensor->is_padded()) fields_.push_back({name, tensor->size(0), tensor->own_rows()});
  }
}

void PaddedFields::note_addresses(const py::dict& lent) {
  for (Padded& padded : fields_) {
    const Tensor tensor = to_tensor(py::object(lent[from_text(padded.name)]));
    padded.address = tensor.address();
    padded.row_stride = tensor.stride(0);
  }
}

void PaddedFields::restore_in(Item& result) const {
  if (fields_.empty()) return;
  for (auto& [name, value] : result) {
    auto* tensor = std::get_if<LazyTensor>(&value);
    if (!tensor || tensor->shape().empty()) continue;
    auto origin = std::ranges::find_if(fields_, [&](const Padded& padded) {
      return tensor->stored().address() == padded.address && tensor->stored().stride(0) == padded.row_stride;
    });
    if (origin == fields_.end()) {
      origin = std::ranges::find(fields_, name, &Padded::name);
      if (origin == fields_.end() || origin->rows != tensor->size(0)) continue;
    }
    *tensor = tensor->with_own_rows(origin->own_rows);
  }
}

}  // namespace tdx::python
