set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)

add_executable(bench_scheduler scheduler.cpp)
target_link_libraries(bench_scheduler PRIVATE rlrun_placement)

foreach(name calls broadcast recovery tasks)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE rlrun::rlrun)
endforeach()
