#include "tensor/shape.h"

namespace tdx {

void Shape::update_dim(int64_t i, int64_t n) {
  Dims dims = dims_;
  dims[wrap_dim(i, rang())] = n;
  *this = Shape(std::move(dims));
}

void Shape::add_dim(int64_t i, int64_t n) {
  Dims dims = dims_;
  dims.insert(dims.begin() + wrap_dim(i, rang() + 1), n);
  *this = Shape(std::move(dims));
}

}  // namespace tdx
