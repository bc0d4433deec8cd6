# The library that resolves a job group's host names. It is built into rlrun, which unpacks it.

add_library(rlrun_names MODULE launchers/task_entry/names/main.cpp)
target_compile_options(rlrun_names PRIVATE -fno-sanitize=all -fno-exceptions)
target_link_options(rlrun_names PRIVATE -fno-sanitize=all -s LINKER:--as-needed)
target_link_libraries(rlrun_names PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(rlrun_names PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/parts)

rlrun_part(launchers/task_entry USES runtime/discovery runtime/node/programs)
set(names ${PROJECT_BINARY_DIR}/parts/librlrun_names.so)
set_source_files_properties(launchers/task_entry/task_entry.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_NAMES="${names}" OBJECT_DEPENDS ${names})
add_dependencies(rlrun_launchers_task_entry rlrun_names)
