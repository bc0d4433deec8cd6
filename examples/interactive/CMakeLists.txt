# A project of its own, built against an installed rlrun.
cmake_minimum_required(VERSION 3.25)
project(interactive LANGUAGES CXX)

find_package(rlrun REQUIRED)
add_executable(open_notebook open_notebook.cpp)
target_link_libraries(open_notebook PRIVATE rlrun::rlrun)
add_executable(ask_policy ask_policy.cpp)
target_link_libraries(ask_policy PRIVATE rlrun::rl)
