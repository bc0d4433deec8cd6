# LibTorch, from the `torch` package that scripts/find-torch finds. Torch's own CMake package is not
# used, since that of a CUDA wheel demands the CUDA toolkit.

set(RLRUN_TORCH_DIR "" CACHE PATH "The folder with LibTorch's include/ and lib/; empty to search")
set(torch ${RLRUN_TORCH_DIR})
if(NOT torch AND SKBUILD)
  execute_process(COMMAND ${Python_EXECUTABLE} -c
    "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
    OUTPUT_VARIABLE torch OUTPUT_STRIP_TRAILING_WHITESPACE)
elseif(NOT torch)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/find-torch
    OUTPUT_VARIABLE torch OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT EXISTS "${torch}/lib/libtorch_cpu.so")
  message(FATAL_ERROR "No LibTorch from 2.7 on was found. Run scripts/setup, set RLRUN_TORCH_DIR, "
                      "or build the core alone with `cmake --preset core`.")
endif()

# LibTorch itself, which rlrun::torch passes on. rlrunConfig.cmake makes the same for an installation.
add_library(rlrun_libtorch INTERFACE)
target_include_directories(rlrun_libtorch SYSTEM INTERFACE
  ${torch}/include ${torch}/include/torch/csrc/api/include)
target_link_libraries(rlrun_libtorch INTERFACE ${torch}/lib/libtorch_cpu.so ${torch}/lib/libc10.so)

# A run records this version, also where it does not load LibTorch.
find_file(version_header version.h NO_CACHE NO_DEFAULT_PATH REQUIRED
  PATHS ${torch}/include/torch/headeronly ${torch}/include/torch/csrc/api/include/torch)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_header})
file(STRINGS ${version_header} torch_full_version REGEX "^#define TORCH_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM torch_full_version REPLACE "^.* " "")
list(JOIN torch_full_version . torch_full_version)

file(CONFIGURE OUTPUT rlrunTorchFolder.cmake CONTENT "set(rlrun_torch [==[${torch}]==])\n" @ONLY)
if(NOT SKBUILD)
  install(FILES ${PROJECT_BINARY_DIR}/rlrunTorchFolder.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/rlrun)
endif()

# Where that folder is not, rlrun-find-torch finds another of its version.
set(finder ${PROJECT_SOURCE_DIR}/scripts/find-torch)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${finder})
execute_process(COMMAND ${CMAKE_COMMAND} -E env RLRUN_TORCH_DIR=${torch} ${finder} --version
  OUTPUT_VARIABLE torch_version OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(READ ${finder} script)
string(REPLACE "\nbuilt_with=\n" "\nbuilt_with=${torch_version}\n" script "${script}")
set(finder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rlrun-find-torch)
file(WRITE ${finder} "${script}")
file(CHMOD ${finder} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
  WORLD_READ WORLD_EXECUTE)
install(PROGRAMS ${finder} TYPE BIN)
