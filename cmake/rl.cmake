# The RL layer, and the executable behind `rlrun train`, `sft`, `generate`, `tune` and `submit`.

add_library(rlrun_rl_pch OBJECT cmake/pch.cpp)
target_link_libraries(rlrun_rl_pch PRIVATE rlrun::rlrun fmt::fmt Boost::json)
target_precompile_headers(rlrun_rl_pch PRIVATE
  <rlrun/rlrun.hpp> <boost/json.hpp> <fmt/format.h> <random> <set> <thread>)

# LibTorch's headers hide fmt's behind those of another version, so rl/torch cannot use fmt.
add_library(rlrun_torch_pch OBJECT cmake/pch.cpp)
target_link_libraries(rlrun_torch_pch PRIVATE rlrun::rlrun fmt::fmt Boost::json rlrun_libtorch)
target_precompile_headers(rlrun_torch_pch PRIVATE <ATen/core/Tensor.h> <rlrun/rlrun.hpp> <random>)

# rl_part(FOLDER [USES folder...] [LIBRARIES target...])
#
# A part that is compiled as one unit, with the precompiled header of rl/ or of rl/torch/.
function(rl_part folder)
  rlrun_part(${folder} ${ARGN} OWN_PCH)
  rlrun_part_names(name ${folder})
  set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name} PUBLIC rlrun::rlrun Boost::json)
  if(folder MATCHES ^rl/torch)
    target_precompile_headers(${name} REUSE_FROM rlrun_torch_pch)
  else()
    target_precompile_headers(${name} REUSE_FROM rlrun_rl_pch)
  endif()
endfunction()

rlrun_part(rl/gpu USES base LIBRARIES ${CMAKE_DL_LIBS})
rl_part(rl/common USES base)
target_include_directories(rlrun_rl_common PUBLIC rl/include)
rl_part(rl/python USES base)
rl_part(rl/algorithms USES rl/common)
rl_part(rl/model USES rl/common rl/python)
rl_part(rl/data USES rl/model)
rl_part(rl/rollout USES rl/model)
rl_part(rl/tracking USES rl/model)
rl_part(rl/weight_sync USES rl/model)
# Only its header is used.
find_path(RLRUN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(rlrun_rl_weight_sync SYSTEM PRIVATE ${RLRUN_XXHASH_INCLUDE_DIR})
rl_part(rl/batching USES rl/rollout)
rl_part(rl/cpu WITH isa USES rl/batching rl/weight_sync)
rl_part(rl/backends USES rl/batching LIBRARIES ${CMAKE_DL_LIBS})
rl_part(rl/model_source USES rl/backends)
rl_part(rl/config USES rl/model_source rl/tracking base/toml base/http)
rl_part(rl/checkpoint USES rl/config rl/data)
rl_part(rl/planning USES rl/checkpoint)
rl_part(rl/hosted USES rl/backends rl/algorithms rl/weight_sync)
rl_part(rl/inference USES rl/config rl/weight_sync rl/gpu rl/hosted LIBRARIES OpenSSL::Crypto)
rl_part(rl/rewards USES rl/config)
rl_part(rl/search USES rl/checkpoint)
rl_part(rl/environments USES rl/rewards rl/data)
rl_part(rl/roles USES rl/inference rl/environments rl/cpu)
rl_part(rl/evaluation USES rl/rewards rl/data)
rl_part(rl/orchestrator USES rl/roles rl/search rl/planning rl/evaluation)
rl_part(rl/commands USES rl/orchestrator)
rl_part(rl/main USES rl/common)

rl_part(rl/torch/model USES rl/model rl/gpu)
target_include_directories(rlrun_rl_torch_model PUBLIC rl/torch/include)
target_link_libraries(rlrun_rl_torch_model PUBLIC rlrun_libtorch)
rl_part(rl/torch/engine USES rl/torch/model rl/backends rl/weight_sync)
rl_part(rl/torch/trainer USES rl/torch/engine rl/cpu rl/data rl/algorithms)
rl_part(rl/torch USES rl/torch/trainer)

target_compile_definitions(rlrun_rl_tracking PRIVATE RLRUN_VERSION="${PROJECT_VERSION}")
target_compile_definitions(rlrun_rl_backends PRIVATE
  RLRUN_TORCH_VERSION="${torch_full_version}")

# kernels_for(NAME FLAG...)
#
# Compiles rl/cpu/isa/NAME.cpp with the flags of its instruction set. The compiler may not fuse
# operations of its own accord, since it might do so for one size of a tile and not for another.
function(kernels_for name)
  set(flags -O2 -ffp-contract=off ${ARGN})
  set_source_files_properties(rl/cpu/isa/${name}.cpp PROPERTIES COMPILE_OPTIONS "${flags}"
    SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  if(ARGN AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set_source_files_properties(rl/cpu/isa/${name}.cpp PROPERTIES HEADER_FILE_ONLY ON)
  endif()
endfunction()
kernels_for(portable)
kernels_for(avx2 -mavx2 -mfma)
kernels_for(avx512 -mavx512f -mavx512bw -mavx512dq -mfma)
kernels_for(amx -mamx-tile -mamx-bf16)

# The Python helper is built in, so that it reaches every node that the library does.
file(GLOB helper CONFIGURE_DEPENDS python/rlrun/_formats/*.py python/rlrun/_environments/*.py
  python/rlrun/_trackers/*.py)
set(helper_zip ${PROJECT_BINARY_DIR}/helper.zip)
add_custom_command(OUTPUT ${helper_zip} DEPENDS ${helper}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python/rlrun
  COMMAND ${CMAKE_COMMAND} -E tar cf ${helper_zip} --format=zip ${helper})
set_source_files_properties(rl/python/python_process.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_HELPER_ZIP="${helper_zip}" OBJECT_DEPENDS ${helper_zip})

set(plugins ${PROJECT_SOURCE_DIR}/rl/inference)
set_source_files_properties(rl/inference/vllm.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_VLLM_PLUGINS="${plugins}"
  OBJECT_DEPENDS "${plugins}/rlrun_guard.py;${plugins}/rlrun_worker.py")

set(parts algorithms backends batching checkpoint commands common config cpu data environments
  evaluation gpu hosted inference model model_source
  orchestrator planning python rewards roles rollout search tracking weight_sync)
list(TRANSFORM parts PREPEND rl/)
rlrun_library(rl PARTS ${parts} HEADERS rl)
# librlrun must come before the archive of base/. A second copy of base/ would have a second state for
# signals. Linking the parts' archives, which depend on librlrun, would move it behind.
set_target_properties(rlrun_lib_rl PROPERTIES OUTPUT_NAME rlrun_rl LINK_LIBRARIES "")
target_link_libraries(rlrun_lib_rl PUBLIC rlrun::rlrun
  PRIVATE rlrun_base_toml rlrun_base_http Boost::json OpenSSL::Crypto ${CMAKE_DL_LIBS})

# librlrun_rl loads this library on demand, and a program that passes tensors links it. It calls the
# parts that it uses in librlrun_rl, so it must not link their archives.
rlrun_library(torch PARTS rl/torch rl/torch/engine rl/torch/model rl/torch/trainer HEADERS rl/torch)
set_target_properties(rlrun_lib_torch PROPERTIES OUTPUT_NAME rlrun_torch LINK_LIBRARIES "")
# pip removes the torch that it builds with, so a wheel must not name that folder.
if(NOT SKBUILD)
  set_property(TARGET rlrun_lib_torch APPEND PROPERTY INSTALL_RPATH ${torch}/lib)
endif()
target_link_libraries(rlrun_lib_torch
  PUBLIC rlrun::rl $<BUILD_INTERFACE:rlrun_libtorch> PRIVATE Boost::json)
# Its file name has no version, since it is loaded by that name.
set_property(TARGET rlrun_lib_torch PROPERTY SOVERSION)
# With another version of LibTorch, `dlopen` then fails, and not some later call.
target_link_options(rlrun_lib_torch PRIVATE LINKER:-z,now)

# Building a program that links rlrun::rl also builds the library that it loads.
add_library(rlrun_loaded_on_demand INTERFACE)
add_dependencies(rlrun_loaded_on_demand rlrun_lib_torch)
set(is_other $<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,rlrun_lib_torch>>)
target_link_libraries(rlrun_lib_rl INTERFACE $<BUILD_INTERFACE:$<${is_other}:rlrun_loaded_on_demand>>)

# rl_sees(TARGET FOLDER...)
#
# Lets a program include the headers of these parts, whose code it gets from the shared libraries.
function(rl_sees target)
  rlrun_part_names(parts ${ARGN})
  foreach(part IN LISTS parts)
    target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:${part},INTERFACE_INCLUDE_DIRECTORIES>)
  endforeach()
endfunction()

add_executable(rlrun-train rl/main/main.cpp $<TARGET_OBJECTS:rlrun_rl_main>)
target_link_libraries(rlrun-train PRIVATE rlrun::rl)
rl_sees(rlrun-train rl/main rl/commands)
set_target_properties(rlrun-train PROPERTIES INSTALL_RPATH $ORIGIN/${RLRUN_BIN_TO_LIB})
install(TARGETS rlrun-train)
