cmake_minimum_required(VERSION 3.25)
project(rlrun VERSION 0.1.0 LANGUAGES CXX)

option(RLRUN_WITH_TORCH "Build the RL layer and `rlrun train`, which need LibTorch" ON)
option(RLRUN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RLRUN_BUILD_EXAMPLES "Build the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/part.cmake)
include(cmake/core.cmake)
include(cmake/install.cmake)

if(RLRUN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
