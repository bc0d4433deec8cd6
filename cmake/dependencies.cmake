# The libraries of the core. scripts/setup names their Debian packages.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenSSL 3.0 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(yaml-cpp REQUIRED)
set(Boost_USE_STATIC_LIBS OFF)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)

pkg_check_modules(capnp REQUIRED IMPORTED_TARGET capnp)
find_program(RLRUN_CAPNP capnp REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(ucx REQUIRED IMPORTED_TARGET ucx)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# Debian's CAF has neither a CMake nor a pkg-config file.
find_library(RLRUN_CAF_LIBRARY caf_core REQUIRED)
find_path(RLRUN_CAF_INCLUDE_DIR caf/actor_system.hpp REQUIRED)
add_library(caf::core UNKNOWN IMPORTED)
set_target_properties(caf::core PROPERTIES
  IMPORTED_LOCATION ${RLRUN_CAF_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${RLRUN_CAF_INCLUDE_DIR})
