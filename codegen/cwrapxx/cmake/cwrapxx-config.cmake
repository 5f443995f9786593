# cwrapxx_add_module(<target> DECLARATIONS <file>... [SOURCES <file>...] [OUT <folder>] [PLUGINS <plugin>...]
#                    [STUBS <folder>] [INSTALL])
#
# Generates the glue and defines the extension module <target>. It is generated again when a declaration changes.
# STUBS copies the stubs into the Python sources, where editors look in an editable install.
# INSTALL puts the module and its stubs in their package.
#
# cwrapxx_add_generated_module(<target> <folder> [<source>...]) compiles what has already been generated.
#
# cwrapxx_add_c_library(<target> DECLARATIONS <file>... [SOURCES <file>...] [OUT <folder>] [PLUGINS <plugin>...])
#
# Defines the shared library <target>, which has a C header and links no Python.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

function(_cwrapxx_python variable)
  execute_process(COMMAND "${Python_EXECUTABLE}" ${ARGN} RESULT_VARIABLE status OUTPUT_VARIABLE output
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    list(JOIN ARGN " " command)
    message(FATAL_ERROR "This failed: python ${command}")
  endif()
  set(${variable} "${output}" PARENT_SCOPE)
endfunction()

function(cwrapxx_link_torch target)
  _cwrapxx_python(torch -c "import torch\nprint(torch.__path__[0], int(torch.compiled_with_cxx11_abi()), sep='\\n')")
  string(REPLACE "\n" ";" torch "${torch}")
  list(GET torch 0 root)
  list(GET torch 1 abi)
  target_include_directories(${target} SYSTEM PRIVATE "${root}/include" "${root}/include/torch/csrc/api/include")
  target_compile_definitions(${target} PRIVATE _GLIBCXX_USE_CXX11_ABI=${abi})
  target_link_directories(${target} PRIVATE "${root}/lib")
  target_link_libraries(${target} PRIVATE c10 torch torch_cpu torch_python)
  # Installed, the module finds torch in the same site-packages.
  string(REGEX REPLACE "[^/]+" ".." up "${CWRAPXX_PACKAGE_PATH}")
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${up}/torch/lib")
endfunction()

function(cwrapxx_add_generated_module target folder)
  include("${folder}/glue/glue.cmake")
  Python_add_library(${target} MODULE WITH_SOABI ${CWRAPXX_SOURCES} ${ARGN})
  _cwrapxx_python(pybind11_headers -c "import pybind11\nprint(pybind11.get_include())")
  target_include_directories(${target} PRIVATE "${CWRAPXX_INCLUDE_DIR}")
  target_include_directories(${target} SYSTEM PRIVATE "${pybind11_headers}")
  target_compile_features(${target} PRIVATE cxx_std_20)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Calls into Python skip a jump, and what the module doesn't use of the runtime is left out.
    target_compile_options(${target} PRIVATE -fno-plt -ffunction-sections)
    target_link_options(${target} PRIVATE LINKER:--gc-sections)
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME "${CWRAPXX_MODULE_NAME}" CXX_VISIBILITY_PRESET hidden
                        VISIBILITY_INLINES_HIDDEN ON CXX_SCAN_FOR_MODULES OFF)
  if(CWRAPXX_USES_TORCH)
    cwrapxx_link_torch(${target})
  endif()
  set(CWRAPXX_PACKAGE_PATH "${CWRAPXX_PACKAGE_PATH}" PARENT_SCOPE)
endfunction()

# Reads the caller's `target` and `given_*`, and sets its `out`. Arguments go to the generator.
function(_cwrapxx_generate)
  if(NOT given_OUT)
    set(given_OUT "${CMAKE_CURRENT_BINARY_DIR}/${target}_generated")
  endif()
  get_filename_component(out "${given_OUT}" ABSOLUTE)

  # The list of sources depends on the declarations, so they are read when CMake configures.
  set(arguments)
  foreach(file IN LISTS given_DECLARATIONS)
    get_filename_component(file "${file}" ABSOLUTE)
    list(APPEND arguments "${file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endforeach()
  foreach(plugin IN LISTS given_PLUGINS)
    if(plugin MATCHES "^(.+\\.py)(:.+)$")
      get_filename_component(file "${CMAKE_MATCH_1}" ABSOLUTE)
      set(plugin "${file}${CMAKE_MATCH_2}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    endif()
    list(APPEND arguments --plugin "${plugin}")
  endforeach()
  _cwrapxx_python(ignored -m cwrapxx generate ${arguments} ${ARGN} --out "${out}")
  set(out "${out}" PARENT_SCOPE)
endfunction()

function(cwrapxx_add_module target)
  cmake_parse_arguments(PARSE_ARGV 1 given INSTALL "OUT;STUBS" "DECLARATIONS;SOURCES;PLUGINS")
  if(NOT given_DECLARATIONS OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: cwrapxx_add_module(<target> DECLARATIONS <file>... [SOURCES <file>...])")
  endif()
  _cwrapxx_generate()
  cwrapxx_add_generated_module(${target} "${out}" ${given_SOURCES})
  if(given_STUBS)
    get_filename_component(stubs "${given_STUBS}" ABSOLUTE)
    file(COPY "${out}/stubs/" DESTINATION "${stubs}")
  endif()
  if(given_INSTALL)
    install(TARGETS ${target} LIBRARY DESTINATION "./${CWRAPXX_PACKAGE_PATH}")
    install(DIRECTORY "${out}/stubs/" DESTINATION .)
  endif()
endfunction()

function(cwrapxx_add_c_library target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" OUT "DECLARATIONS;SOURCES;PLUGINS")
  if(NOT given_DECLARATIONS OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: cwrapxx_add_c_library(<target> DECLARATIONS <file>... [SOURCES <file>...])")
  endif()
  _cwrapxx_generate(--c-abi)
  add_library(${target} SHARED "${out}/c/library.cpp" ${given_SOURCES})
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${out}/c/include>")
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                        CXX_SCAN_FOR_MODULES OFF)
endfunction()
