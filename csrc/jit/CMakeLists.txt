# The C library. It is a project of its own, because building the package must not need torch.
cmake_minimum_required(VERSION 3.18...4.0)
project(tdx_jit LANGUAGES CXX)

option(TDX_WERROR "Treat warnings as errors" OFF)

# Python only says where libtorch is. The library doesn't link it.
find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import torch; print(torch.__path__[0], +torch.compiled_with_cxx11_abi(), sep=';', end='')"
  OUTPUT_VARIABLE TORCH RESULT_VARIABLE TORCH_MISSING)
if(TORCH_MISSING)
  message(FATAL_ERROR "The C library needs torch to build: pip install torch")
endif()
list(POP_FRONT TORCH TORCH_ROOT TORCH_ABI)

set(GENERATED "${PROJECT_SOURCE_DIR}/../../generated/jit/c")
configure_file("${GENERATED}/include/tdx_jit.h" tdx_jit.h COPYONLY)

add_library(tdx_jit SHARED script.cpp tensor.cpp files.cpp "${GENERATED}/library.cpp")
set_target_properties(tdx_jit PROPERTIES CXX_STANDARD 20 CXX_VISIBILITY_PRESET hidden CXX_SCAN_FOR_MODULES OFF)
target_compile_options(tdx_jit PRIVATE -O1 -Wall -Wextra $<$<BOOL:${TDX_WERROR}>:-Werror>)
target_compile_definitions(tdx_jit PRIVATE NDEBUG _GLIBCXX_USE_CXX11_ABI=${TORCH_ABI})
target_include_directories(tdx_jit PRIVATE ..)
target_include_directories(tdx_jit SYSTEM PRIVATE "${TORCH_ROOT}/include")
target_link_directories(tdx_jit PRIVATE "${TORCH_ROOT}/lib")
target_link_libraries(tdx_jit PRIVATE torch_cpu c10)
