# The RL layer, and the executable behind `rlrun train`, `sft`, `generate`, `tune` and `submit`.

rlrun_part(rl/gpu USES base LIBRARIES ${CMAKE_DL_LIBS})
rlrun_part(rl
  WITH algorithms checkpoint commands common config data inference model model_source orchestrator python
    rewards rollout search tracking weight_sync
  USES base/toml base/http rl/gpu LIBRARIES Boost::json OpenSSL::Crypto OWN_PCH)
target_link_libraries(rlrun_rl PUBLIC rlrun::rlrun)
target_compile_definitions(rlrun_rl PRIVATE RLRUN_VERSION="${PROJECT_VERSION}")
target_precompile_headers(rlrun_rl PRIVATE <rlrun/rlrun.hpp> <fmt/format.h> <random>)

# The Python helper is built in, so that it reaches every node that the library does.
file(GLOB helper CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rl/python/helper/*.py)
set(helper_zip ${PROJECT_BINARY_DIR}/helper.zip)
add_custom_command(OUTPUT ${helper_zip} DEPENDS ${helper}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/rl/python
  COMMAND ${CMAKE_COMMAND} -E tar cf ${helper_zip} --format=zip ${helper})
set_source_files_properties(rl/python/python_process.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_HELPER_ZIP="${helper_zip}" OBJECT_DEPENDS ${helper_zip})

set(guard ${PROJECT_SOURCE_DIR}/rl/inference/rlrun_guard.py)
set_source_files_properties(rl/inference/vllm.cpp PROPERTIES
  COMPILE_DEFINITIONS RLRUN_VLLM_GUARD="${guard}" OBJECT_DEPENDS ${guard})

# LibTorch's headers hide fmt's behind those of another version, so this part cannot use fmt.
rlrun_part(rl/torch WITH engine model trainer USES rl LIBRARIES rlrun::torch Boost::json OWN_PCH)
target_precompile_headers(rlrun_rl_torch PRIVATE <ATen/core/Tensor.h> <rlrun/rlrun.hpp> <random>)

rlrun_library(rl PARTS rl rl/gpu rl/torch HEADERS rl rl/torch)
target_link_libraries(rlrun_lib_rl PUBLIC rlrun::rlrun)
set_target_properties(rlrun_lib_rl PROPERTIES OUTPUT_NAME rlrun_rl INSTALL_RPATH "$ORIGIN;${torch}/lib")

add_executable(rlrun-train rl/main/main.cpp rl/main/pipelines.cpp)
target_link_libraries(rlrun-train PRIVATE rlrun::rl)
target_include_directories(rlrun-train PRIVATE $<TARGET_PROPERTY:rlrun_rl,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(rlrun-train PROPERTIES INSTALL_RPATH $ORIGIN/${RLRUN_BIN_TO_LIB})
install(TARGETS rlrun-train)
