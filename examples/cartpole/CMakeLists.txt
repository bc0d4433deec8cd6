# A project of its own, built against an installed rlrun.
cmake_minimum_required(VERSION 3.25)
project(cartpole LANGUAGES CXX)

find_package(rlrun REQUIRED)
add_executable(cartpole ppo.cpp)
target_link_libraries(cartpole PRIVATE rlrun::rl rlrun::torch)
