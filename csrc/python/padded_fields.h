// A torch tensor can't say which of its rows are padding, so that is kept here while a callable has the item.
#pragma once

#include "item/item.h"
#include "python/gil.h"

namespace tdx::python {

class PaddedFields {
 public:
  explicit PaddedFields(const Item& item);

  // `lent` is the item as the callable gets it. It needs the GIL.
  void note_addresses(const py::dict& lent);
  // A field is still padded if it views the first rows of one that was, or has its name and as many rows.
  void restore_in(Item& result) const;

 private:
  struct Padded {
    std::string name;
    int64_t rows, own_rows;
    const std::byte* address = nullptr;
    int64_t row_stride = 0;
  };

  std::vector<Padded> fields_;
};

}  // namespace tdx::python
