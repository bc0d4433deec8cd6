# The layers of everything that needs no LibTorch. docs/architecture.md says what each is for.

# Included in another source, these two would get GCC's warning about headers with private types.
set_source_files_properties(base/toml/settings.cpp runtime/service/host.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

rlrun_part(base WITH os process LIBRARIES OpenSSL::Crypto Threads::Threads Boost::headers)
rlrun_part(base/toml USES base LIBRARIES tomlplusplus::tomlplusplus OWN_PCH)
rlrun_part(base/http USES base LIBRARIES OpenSSL::SSL Boost::headers OWN_PCH)
rlrun_part(placement USES base LIBRARIES PkgConfig::hwloc ${CMAKE_DL_LIBS})

rlrun_part(objectstore/mapping USES base)
rlrun_part(objectstore/store USES objectstore/mapping)
rlrun_part(objectstore/ucx USES objectstore/store LIBRARIES PkgConfig::ucx)

rlrun_part(runtime/wire USES placement)
include(cmake/schemas.cmake)
rlrun_part(runtime/link USES runtime/wire objectstore/mapping LIBRARIES OpenSSL::SSL Boost::headers)
rlrun_part(runtime/discovery USES runtime/link LIBRARIES Boost::json OWN_PCH)
rlrun_part(runtime/refs USES runtime/link)
rlrun_part(runtime/caller USES runtime/refs)
rlrun_part(runtime/coroutines USES runtime/refs)
rlrun_part(runtime/worker USES runtime/coroutines)
rlrun_part(runtime/service USES runtime/link LIBRARIES caf::core)
rlrun_part(runtime/logs USES base)

rlrun_part(runtime/head/journal USES runtime/link LIBRARIES SQLite::SQLite3)
rlrun_part(runtime/head/objects USES runtime/head/journal)
rlrun_part(runtime/head/tables USES runtime/head/objects runtime/logs)
rlrun_part(runtime/head/control USES runtime/head/tables)
rlrun_part(runtime/head USES runtime/head/control runtime/service)

rlrun_part(runtime/node/common USES runtime/link)
rlrun_part(runtime/node/objects USES runtime/link objectstore/store)
rlrun_part(runtime/node/programs USES runtime/node/common)
rlrun_part(runtime/node/workers USES runtime/node/programs runtime/service)
rlrun_part(runtime/node/diagnostics USES runtime/node/common LIBRARIES ${CMAKE_DL_LIBS})
rlrun_part(runtime/node USES runtime/node/objects runtime/node/workers runtime/node/diagnostics
  runtime/refs objectstore/ucx)
include(cmake/shim.cmake)
set_source_files_properties(runtime/node/diagnostics/host_checks.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_VERSION="${PROJECT_VERSION}")

rlrun_part(actors/core USES runtime/caller runtime/coroutines runtime/discovery
  LIBRARIES Boost::headers ${CMAKE_DL_LIBS})
target_include_directories(rlrun_actors_core PUBLIC actors/include)
rlrun_part(actors/api USES actors/core base/http)
rlrun_part(actors/worker USES actors/api runtime/worker)
rlrun_part(actors/driver USES actors/worker)
set_source_files_properties(actors/driver/local_cluster.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_LIB_TO_BIN="${RLRUN_LIB_TO_BIN}")
rlrun_library(rlrun PARTS actors/core actors/api actors/worker actors/driver
  HEADERS base placement actors)
set_target_properties(rlrun_lib_rlrun PROPERTIES OUTPUT_NAME rlrun)
target_link_libraries(rlrun_lib_rlrun INTERFACE $<BUILD_INTERFACE:Boost::headers>)

rlrun_part(launchers/common USES runtime/head runtime/node runtime/discovery)
rlrun_part(launchers/local USES launchers/common)
rlrun_part(launchers/slurm USES launchers/common)
rlrun_part(launchers/symmetric USES launchers/slurm)
rlrun_part(launchers/ssh USES launchers/common LIBRARIES Boost::json)
# Boost.JSON 1.81 cannot convert maps in a unit that has included Boost.Range before it.
set_source_files_properties(launchers/ssh/remote_node_spec.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
rlrun_part(launchers/cloud USES launchers/ssh base/toml LIBRARIES Boost::json)
rlrun_part(launchers/remote USES launchers/cloud LIBRARIES Boost::json)
include(cmake/task_entry.cmake)
rlrun_part(launchers/jobgroup USES base LIBRARIES yaml-cpp OWN_PCH)
target_link_libraries(rlrun_launchers_jobgroup PUBLIC rlrun::rlrun)
add_executable(rlrun-group launchers/jobgroup/main.cpp)
target_link_libraries(rlrun-group PRIVATE rlrun_launchers_jobgroup)
rlrun_part(launchers/ray USES base OWN_PCH)
target_link_libraries(rlrun_launchers_ray PUBLIC rlrun::rlrun)
add_executable(rlrun-ray launchers/ray/main.cpp)
target_link_libraries(rlrun-ray PRIVATE rlrun_launchers_ray)
set_target_properties(rlrun-group rlrun-ray PROPERTIES INSTALL_RPATH $ORIGIN/${RLRUN_BIN_TO_LIB})

rlrun_part(cli/output USES base)
rlrun_part(cli/inspect USES cli/output runtime/discovery runtime/logs
  LIBRARIES Boost::json PkgConfig::libdw)
rlrun_part(cli/call USES cli/inspect actors/driver LIBRARIES Boost::json)
rlrun_part(cli/dashboard USES cli/inspect base/http
  LIBRARIES Boost::json PkgConfig::prometheus OpenSSL::Crypto)
rlrun_part(cli/shell USES cli/call LIBRARIES CLI11::CLI11 PkgConfig::libedit)
rlrun_part(cli/commands USES cli/dashboard cli/shell launchers/local launchers/symmetric
  launchers/remote launchers/task_entry LIBRARIES CLI11::CLI11 Boost::json)
rlrun_part(cli USES cli/commands LIBRARIES CLI11::CLI11)
set_source_files_properties(cli/command_line.cpp cli/commands/doctor.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_VERSION="${PROJECT_VERSION}")
file(GLOB assets CONFIGURE_DEPENDS cli/*.bash cli/dashboard/page/*)
set_source_files_properties(cli/output/assets.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_ASSETS="${PROJECT_SOURCE_DIR}/cli/" OBJECT_DEPENDS "${assets}")
install(FILES cli/completion.bash RENAME rlrun
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
add_executable(rlrun cli/main.cpp)
target_link_libraries(rlrun PRIVATE rlrun_cli)
install(TARGETS rlrun rlrun-group rlrun-ray)
