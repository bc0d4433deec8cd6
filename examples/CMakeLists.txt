add_executable(hello hello/hello.cpp)
target_link_libraries(hello PRIVATE rlrun::rlrun)

add_executable(open_notebook interactive/open_notebook.cpp)
target_link_libraries(open_notebook PRIVATE rlrun::rlrun)

if(RLRUN_WITH_TORCH)
  add_executable(ask_policy interactive/ask_policy.cpp)
  target_link_libraries(ask_policy PRIVATE rlrun::rl)

  add_executable(grpo_pipeline grpo/pipeline.cpp)
  target_link_libraries(grpo_pipeline PRIVATE rlrun::rl)

  add_executable(calculator smollm/calculator.cpp)
  target_link_libraries(calculator PRIVATE rlrun::rl)

  add_executable(cartpole cartpole/ppo.cpp)
  target_link_libraries(cartpole PRIVATE rlrun::rl rlrun::torch)
endif()
