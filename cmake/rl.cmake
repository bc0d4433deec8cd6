# The RL layer, and the executable behind `rlrun train`.

rlrun_part(rl/gpu USES base LIBRARIES ${CMAKE_DL_LIBS})
rlrun_part(rl USES base/toml rl/gpu LIBRARIES Boost::json OWN_PCH)
target_link_libraries(rlrun_rl PUBLIC rlrun::rlrun)
target_compile_definitions(rlrun_rl PRIVATE RLRUN_VERSION="${PROJECT_VERSION}")
target_precompile_headers(rlrun_rl PRIVATE <rlrun/rlrun.hpp> <fmt/format.h> <random>)

# LibTorch's headers hide fmt's behind those of another version, so this part cannot use fmt.
rlrun_part(rl/torch USES rl LIBRARIES rlrun::torch OWN_PCH)
target_precompile_headers(rlrun_rl_torch PRIVATE <ATen/core/Tensor.h> <rlrun/rlrun.hpp> <random>)

rlrun_library(rl PARTS rl rl/gpu rl/torch HEADERS rl rl/torch)
target_link_libraries(rlrun_lib_rl PUBLIC rlrun::rlrun)
set_target_properties(rlrun_lib_rl PROPERTIES OUTPUT_NAME rlrun_rl INSTALL_RPATH "$ORIGIN;${torch}/lib")

add_executable(rlrun-train rl/torch/main.cpp)
target_link_libraries(rlrun-train PRIVATE rlrun::rl)
set_target_properties(rlrun-train PROPERTIES INSTALL_RPATH $ORIGIN/${RLRUN_BIN_TO_LIB})
install(TARGETS rlrun-train)
