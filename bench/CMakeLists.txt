set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)

add_executable(bench_scheduler scheduler.cpp)
target_link_libraries(bench_scheduler PRIVATE rlrun_placement)

add_executable(bench_bare bare.cpp)
target_link_libraries(bench_bare PRIVATE rlrun_base)

add_executable(bench_head head.cpp stand_in_node.cpp)
target_link_libraries(bench_head PRIVATE
  rlrun_runtime_caller rlrun_runtime_discovery rlrun_runtime_node_common)
set_target_properties(bench_head PROPERTIES UNITY_BUILD ON)

add_executable(bench_rlrun
  broadcast.cpp calls.cpp churn.cpp coroutines.cpp crowds.cpp growth.cpp lives.cpp main.cpp
  objects.cpp pipeline.cpp recovery.cpp soak.cpp)
target_link_libraries(bench_rlrun PRIVATE rlrun::rlrun)
set_target_properties(bench_rlrun PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(TARGET rlrun::rl)
  add_executable(bench_step step.cpp)
  target_link_libraries(bench_step PRIVATE rlrun::rl rlrun::torch)
  add_executable(bench_generation generation.cpp)
  target_link_libraries(bench_generation PRIVATE rlrun::rl)
endif()
