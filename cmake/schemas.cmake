# Compiles runtime/wire/*.capnp into rlrun_runtime_wire.

file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} runtime/wire/*.capnp)
set(generated ${PROJECT_BINARY_DIR}/generated)
list(TRANSFORM schemas PREPEND ${generated}/ OUTPUT_VARIABLE stems)
list(TRANSFORM stems APPEND .h OUTPUT_VARIABLE schema_headers)
list(TRANSFORM stems APPEND .c++ OUTPUT_VARIABLE schema_sources)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${schema_headers} ${schema_sources}
  COMMAND ${RLRUN_CAPNP} compile -oc++:${generated} ${schemas}
  DEPENDS ${schemas}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_custom_target(rlrun_schemas DEPENDS ${schema_headers})

add_dependencies(rlrun_runtime_wire rlrun_schemas)
target_sources(rlrun_runtime_wire PRIVATE ${schema_sources})
set_source_files_properties(${schema_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(rlrun_runtime_wire PUBLIC ${generated})
target_link_libraries(rlrun_runtime_wire PUBLIC PkgConfig::capnp)
