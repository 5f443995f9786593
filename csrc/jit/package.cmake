# torchdataxx.jit is compiled on first import, so the package holds its sources and its stub.
set(JIT_GENERATED "${PROJECT_SOURCE_DIR}/generated/jit")
set(JIT_STUB "${JIT_GENERATED}/stubs/torchdataxx/jit/_native.pyi")
if(TARGET stubs)
  set(JIT_PACKAGE "${TDX_PACKAGE_DIR}/jit")
  add_custom_target(jit_sources ALL
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${JIT_PACKAGE}/_sources"
    COMMAND "${CMAKE_COMMAND}" -E copy_directory "${CMAKE_CURRENT_LIST_DIR}" "${JIT_PACKAGE}/_sources/jit"
    COMMAND "${CMAKE_COMMAND}" -E copy_directory "${JIT_GENERATED}/glue" "${JIT_PACKAGE}/_sources/glue"
    COMMAND "${CMAKE_COMMAND}" -E copy "${JIT_STUB}" "${JIT_PACKAGE}")
else()
  install(DIRECTORY "${CMAKE_CURRENT_LIST_DIR}" "${JIT_GENERATED}/glue" DESTINATION torchdataxx/jit/_sources)
  install(FILES "${JIT_STUB}" DESTINATION torchdataxx/jit)
endif()
