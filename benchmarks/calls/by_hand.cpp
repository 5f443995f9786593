// The same API through pybind11 or nanobind, whose interfaces agree on all but arrays.
// Only `scale` names its arguments: both libraries are quicker without names.
#ifdef WITH_NANOBIND
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
namespace peer = nanobind;
#define PEER_MODULE(module) NB_MODULE(with_nanobind, module)
#else
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
namespace peer = pybind11;
#define PEER_MODULE(module) PYBIND11_MODULE(with_pybind11, module)
#endif

#include "api.h"

// The new array takes over the vector, as cwrapxx's does.
static auto count_to_array(std::int64_t end) {
  using Values = std::vector<std::int64_t>;
  auto* values = new Values(SIDE::count_to(end));
#ifdef WITH_NANOBIND
  const peer::capsule owner(values, [](void* held) noexcept { delete static_cast<Values*>(held); });
  return peer::ndarray<peer::numpy, std::int64_t, peer::ndim<1>>(values->data(), {values->size()}, owner);
#else
  const peer::capsule owner(values, [](void* held) { delete static_cast<Values*>(held); });
  return peer::array_t<std::int64_t>(std::ssize(*values), values->data(), owner);
#endif
}

#ifdef WITH_NANOBIND
using Floats = peer::ndarray<const double, peer::ndim<1>, peer::c_contig, peer::device::cpu>;
#else
using Floats = peer::array_t<double, peer::array::c_style>;
#endif

PEER_MODULE(module) {
  using namespace SIDE;
  peer::class_<Point>(module, "Point").def(peer::init<double, double>()).def("sum", &Point::sum);
  module.def("add", &add);
  module.def("scale", &scale, peer::arg("x"), peer::arg("factor") = 2.0, peer::arg("offset") = 0.0);
  module.def("dot", &dot);
  module.def("mirror", &mirror);
  module.def("pick", peer::overload_cast<const std::string&>(&pick));
  module.def("pick", peer::overload_cast<const Point&>(&pick));
  module.def("pick", peer::overload_cast<std::int64_t, std::int64_t>(&pick));
  module.def("pick", peer::overload_cast<double>(&pick));
  module.def("total", &total);
  module.def("count_to", &count_to);
  module.def("same", &same);
  module.def("count_to_array", &count_to_array);
  module.def("first_and_last", [](const Floats& values) {
    return first_and_last({values.data(), static_cast<std::size_t>(values.size())});
  });
}
