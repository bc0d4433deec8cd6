# The layers of everything that needs no LibTorch. docs/architecture.md says what each is for.

# Included in another source, these two would get GCC's warning about headers with private types.
set_source_files_properties(base/toml/settings.cpp runtime/service/host.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

rlrun_part(base LIBRARIES OpenSSL::Crypto Threads::Threads Boost::headers)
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
rlrun_part(runtime/worker USES runtime/refs)
rlrun_part(runtime/service USES runtime/link LIBRARIES caf::core)
rlrun_part(runtime/logs USES base)
rlrun_part(runtime/head USES runtime/service runtime/logs LIBRARIES SQLite::SQLite3)
rlrun_part(runtime/node USES runtime/service runtime/refs objectstore/ucx)
include(cmake/warden.cmake)
set_source_files_properties(runtime/node/findings.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_VERSION="${PROJECT_VERSION}")

rlrun_part(actors USES runtime/caller runtime/worker runtime/discovery base/http
  LIBRARIES Boost::headers ${CMAKE_DL_LIBS})
set_source_files_properties(actors/own_cluster.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_LIB_TO_BIN="${RLRUN_LIB_TO_BIN}")
rlrun_library(rlrun PARTS actors HEADERS base placement actors)
set_target_properties(rlrun_lib_rlrun PROPERTIES OUTPUT_NAME rlrun)
target_link_libraries(rlrun_lib_rlrun INTERFACE $<BUILD_INTERFACE:Boost::headers>)

rlrun_part(launchers/local USES runtime/head runtime/node runtime/discovery)
rlrun_part(launchers/slurm USES launchers/local)
rlrun_part(launchers/symmetric USES launchers/slurm)
rlrun_part(launchers/ssh USES launchers/slurm LIBRARIES Boost::json)
rlrun_part(launchers/cloud USES launchers/ssh base/toml LIBRARIES Boost::json)
rlrun_part(launchers/jobgroup USES base LIBRARIES yaml-cpp OWN_PCH)
target_link_libraries(rlrun_launchers_jobgroup PUBLIC rlrun::rlrun)
add_executable(rlrun-group launchers/jobgroup/main.cpp)
target_link_libraries(rlrun-group PRIVATE rlrun_launchers_jobgroup)
set_target_properties(rlrun-group PROPERTIES INSTALL_RPATH $ORIGIN/${RLRUN_BIN_TO_LIB})

rlrun_part(cli WITH inspect call dashboard USES launchers/symmetric launchers/cloud actors
  LIBRARIES CLI11::CLI11 Boost::json PkgConfig::libedit PkgConfig::libdw PkgConfig::prometheus
  OpenSSL::Crypto)
target_compile_definitions(rlrun_cli PRIVATE RLRUN_VERSION="${PROJECT_VERSION}")
file(GLOB assets CONFIGURE_DEPENDS cli/*.bash cli/dashboard/page/*)
set_source_files_properties(cli/assets.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_ASSETS="${PROJECT_SOURCE_DIR}/cli/" OBJECT_DEPENDS "${assets}")
install(FILES cli/completion.bash RENAME rlrun
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
add_executable(rlrun cli/main.cpp)
target_link_libraries(rlrun PRIVATE rlrun_cli)
install(TARGETS rlrun rlrun-group)
