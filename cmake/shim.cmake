# The parent of each worker. It is built into the node daemon, which runs it from memory.

add_executable(rlrun_shim runtime/node/workers/shim/main.cpp runtime/node/workers/shim/freezer.cpp
  base/process/descendants.cpp base/process/process_status.cpp)
target_include_directories(rlrun_shim PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(rlrun_shim PRIVATE -fno-sanitize=all)
target_link_options(rlrun_shim PRIVATE -fno-sanitize=all -s LINKER:--gc-sections)
# Static, so that a worker's LD_PRELOAD does not reach it.
check_linker_flag(CXX "-fno-sanitize=all;-static" RLRUN_HAS_STATIC_LIBC)
if(RLRUN_HAS_STATIC_LIBC)
  target_link_options(rlrun_shim PRIVATE -static)
endif()
set(shim ${PROJECT_BINARY_DIR}/parts/rlrun_shim)
set_target_properties(rlrun_shim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/parts)
set_source_files_properties(runtime/node/workers/shims.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_SHIM="${shim}" OBJECT_DEPENDS ${shim})
