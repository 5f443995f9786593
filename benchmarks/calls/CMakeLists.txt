# Each side is built by its own library's CMake function, optimised for speed.
cmake_minimum_required(VERSION 3.18...4.0)
project(calls LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(cwrapxx CONFIG REQUIRED)
find_package(pybind11 CONFIG REQUIRED)
find_package(nanobind CONFIG REQUIRED)

cwrapxx_add_module(with_cwrapxx DECLARATIONS api.yaml)
pybind11_add_module(with_pybind11 by_hand.cpp)
nanobind_add_module(with_nanobind NOMINSIZE by_hand.cpp)
target_compile_definitions(with_nanobind PRIVATE WITH_NANOBIND)
foreach(side IN ITEMS with_cwrapxx with_pybind11 with_nanobind)
  target_compile_definitions(${side} PRIVATE SIDE=${side})
  target_include_directories(${side} PRIVATE .)
endforeach()

if(TENSORS)
  cwrapxx_add_module(tensors_with_cwrapxx DECLARATIONS tensors.yaml)
  pybind11_add_module(tensors_with_pybind11 tensors_by_hand.cpp)
  cwrapxx_link_torch(tensors_with_pybind11)
endif()
