# What CMake and pkg-config find, and the examples. Each library and program installs itself where
# it is defined.

include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/rlrun)
install(EXPORT rlrun NAMESPACE rlrun:: FILE rlrunTargets.cmake DESTINATION ${package})
write_basic_package_version_file(rlrunConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/rlrunConfig.cmake ${PROJECT_BINARY_DIR}/rlrunConfigVersion.cmake
  DESTINATION ${package})

file(RELATIVE_PATH RLRUN_LIB_TO_INCLUDE ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/rlrun.pc.in rlrun.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rlrun.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/rlrun USE_SOURCE_PERMISSIONS
  REGEX "examples/CMakeLists.txt$|/(build|outputs|__pycache__)$" EXCLUDE)
install(DIRECTORY docs/ TYPE DOC)

# A project that fetches rlrun builds only its own target, which starts `rlrun` when it runs.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_dependencies(rlrun_lib_rlrun rlrun)
endif()
