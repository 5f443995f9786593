# The project that `cwrapxx build` configures. Its settings come as variables, one item to a line.
cmake_minimum_required(VERSION 3.18...4.0)
project(cwrapxx_build LANGUAGES CXX)
include("${CMAKE_CURRENT_LIST_DIR}/cwrapxx-config.cmake")

foreach(setting IN ITEMS SOURCES INCLUDE_DIRS LIBRARY_DIRS LIBRARIES DEFINITIONS)
  string(REPLACE ";" "\\;" ${setting} "${${setting}}")
  string(REPLACE "\n" ";" ${setting} "${${setting}}")
endforeach()
if(SOURCES MATCHES "\\.c(;|$)")
  enable_language(C)
endif()

cwrapxx_add_generated_module(module "${OUT}" ${SOURCES})
target_include_directories(module PRIVATE ${INCLUDE_DIRS})
target_compile_definitions(module PRIVATE ${DEFINITIONS})
target_link_directories(module PRIVATE ${LIBRARY_DIRS})
target_link_libraries(module PRIVATE ${LIBRARIES})
set_target_properties(module PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${OUT}/${CWRAPXX_PACKAGE_PATH}")
