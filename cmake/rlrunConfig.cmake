include(CMakeFindDependencyMacro)
# The codec for aggregates uses Boost.PFR, which is headers only.
find_dependency(Boost 1.81 CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/rlrunTargets.cmake)
