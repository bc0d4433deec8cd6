# A project of its own, built against an installed rlrun.
cmake_minimum_required(VERSION 3.25)
project(hello LANGUAGES CXX)

find_package(rlrun REQUIRED)
add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE rlrun::rlrun)
