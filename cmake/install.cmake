# The package for find_package(rlrun). Each library and program installs itself where it is defined.

include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/rlrun)
install(EXPORT rlrun NAMESPACE rlrun:: FILE rlrunTargets.cmake DESTINATION ${package})
write_basic_package_version_file(rlrunConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/rlrunConfig.cmake ${PROJECT_BINARY_DIR}/rlrunConfigVersion.cmake
  DESTINATION ${package})
