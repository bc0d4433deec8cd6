# A project of its own, built against an installed rlrun.
cmake_minimum_required(VERSION 3.25)
project(calculator LANGUAGES CXX)

find_package(rlrun REQUIRED)
add_executable(calculator calculator.cpp)
target_link_libraries(calculator PRIVATE rlrun::rl)
