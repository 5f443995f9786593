// The same API through pybind11 or nanobind, whose interfaces agree on all that is used here.
// Only `scale` names its arguments: both libraries are quicker without names.
#ifdef WITH_NANOBIND
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
namespace peer = nanobind;
#define PEER_MODULE(module) NB_MODULE(with_nanobind, module)
#else
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
namespace peer = pybind11;
#define PEER_MODULE(module) PYBIND11_MODULE(with_pybind11, module)
#endif

#include "api.h"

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
}
