cmake_minimum_required(VERSION 3.18...4.0)
project(torchdataxx LANGUAGES CXX)

option(TDX_WERROR "Treat warnings as errors" OFF)
set(TDX_SANITIZE "" CACHE STRING "Sanitisers to build with, as for -fsanitize")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Most of a file's time goes into its headers, so a layer's files are compiled as one, and the glue in a few groups.
# That is several times as fast from nothing, and slower after an edit. Private names must differ within a layer.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile source files in groups")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

find_program(CCACHE ccache)
if(CCACHE)
  # With paths relative to the sources, copies of them share the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${TDX_WERROR}>:-Werror>)
if(TDX_SANITIZE)
  add_compile_options(-fsanitize=${TDX_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 -O1)
  add_link_options(-fsanitize=${TDX_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(LIBRARIES IMPORTED_TARGET sndfile flac libmpg123 vorbisfile soxr libhwy>=1.0)
endif()
if(NOT LIBRARIES_FOUND)
  message(FATAL_ERROR
    "torchdataxx needs pkg-config, libsndfile, libFLAC, mpg123, Vorbis, soxr and Highway. Install them with one of:\n"
    "  apt install pkg-config libsndfile1-dev libflac-dev libmpg123-dev libvorbis-dev libsoxr-dev libhwy-dev\n"
    "  brew install pkgconf libsndfile flac mpg123 libvorbis libsoxr highway\n"
    "  conda install -c conda-forge pkg-config libsndfile libflac mpg123 libvorbis soxr libhwy\n")
endif()

# The core knows nothing of Python or libtorch. Each of its folders is a layer, which can include only its own headers
# and those of the layers that it names: no other is on its include path.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS csrc/${name}/*.cpp)
  add_library(${name} STATIC ${sources})
  foreach(source ${sources})
    # Highway compiles a file once for each instruction set, which it can't do in a group.
    file(STRINGS "${source}" vector_code REGEX HWY_TARGET_INCLUDE)
    if(vector_code)
      set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  set(headers "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${headers}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/csrc/${name}" "${headers}/${name}" SYMBOLIC)
  target_include_directories(${name} PUBLIC "${headers}")
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_layer(support PkgConfig::LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
add_layer(tensor support)
add_layer(item tensor)
add_layer(pipeline item)
add_layer(table item)
add_layer(text item)
add_layer(audio item)
add_layer(features audio)

# The extension is the committed glue, so building needs pybind11 but not the generator.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import pybind11; print(pybind11.get_include(), end='')"
                OUTPUT_VARIABLE PYBIND11_HEADERS RESULT_VARIABLE PYBIND11_MISSING)
if(PYBIND11_MISSING)
  message(FATAL_ERROR "torchdataxx needs pybind11 to build: pip install pybind11")
endif()
include(generated/glue/glue.cmake)
file(GLOB PYTHON_SOURCES CONFIGURE_DEPENDS csrc/python/*.cpp)
Python_add_library(_C MODULE WITH_SOABI ${CWRAPXX_SOURCES} ${PYTHON_SOURCES})
set_target_properties(_C PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
target_include_directories(_C PRIVATE csrc "${CWRAPXX_INCLUDE_DIR}")
target_include_directories(_C SYSTEM PRIVATE "${PYBIND11_HEADERS}")
target_link_libraries(_C PRIVATE pipeline table text features)

set(STUBS "${PROJECT_SOURCE_DIR}/generated/stubs/torchdataxx/_C")
if(SKBUILD AND NOT SKBUILD_STATE STREQUAL "editable")
  install(TARGETS _C DESTINATION torchdataxx)
  install(DIRECTORY "${STUBS}" DESTINATION torchdataxx)
else()
  # In a checkout, the extension and its stubs join the package's sources, which is where editors look.
  set(TDX_PACKAGE_DIR "${PROJECT_SOURCE_DIR}/torchdataxx" CACHE PATH "Where to put the extension")
  set_target_properties(_C PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${TDX_PACKAGE_DIR}")
  add_custom_target(stubs ALL
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${TDX_PACKAGE_DIR}/_C"
    COMMAND "${CMAKE_COMMAND}" -E copy_directory "${STUBS}" "${TDX_PACKAGE_DIR}/_C")
endif()
include(csrc/jit/package.cmake)
