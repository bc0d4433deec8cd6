# A project to copy. It uses an installed rlrun, or with -DRLRUN_GIT=URL builds its own.
cmake_minimum_required(VERSION 3.25)
project(hello LANGUAGES CXX)

if(RLRUN_GIT)
  include(FetchContent)
  set(RLRUN_WITH_TORCH OFF)  # Actors alone need no LibTorch.
  FetchContent_Declare(rlrun GIT_REPOSITORY ${RLRUN_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(rlrun)
else()
  find_package(rlrun REQUIRED)
endif()

add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE rlrun::rlrun)
