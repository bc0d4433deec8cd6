# A project of its own, built against an installed rlrun.
cmake_minimum_required(VERSION 3.25)
project(grpo_pipeline LANGUAGES CXX)

find_package(rlrun REQUIRED)
add_executable(grpo_pipeline pipeline.cpp)
target_link_libraries(grpo_pipeline PRIVATE rlrun::rl)
