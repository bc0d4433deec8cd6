find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# The public API by example. The tests of the launchers and of the cluster run them.
file(GLOB api_programs CONFIGURE_DEPENDS api/*.cpp)
foreach(source IN LISTS api_programs)
  cmake_path(GET source STEM name)
  add_executable(api_${name} ${source})
  target_link_libraries(api_${name} PRIVATE rlrun::rlrun)
  list(APPEND programs api_${name})
endforeach()
add_executable(api_mixed api/python/mixed.cpp)
target_link_libraries(api_mixed PRIVATE rlrun::rlrun)
list(APPEND programs api_mixed)
# It reads gigabytes byte by byte, which takes minutes in a sanitized build without this.
target_compile_options(api_objects PRIVATE -O2 -fno-sanitize=thread)
foreach(name stand_by roll_call fatal_role ledger under_load desk bilingual burst glutton)
  add_executable(${name} programs/${name}.cpp)
  target_link_libraries(${name} PRIVATE rlrun::rlrun)
  list(APPEND programs ${name})
endforeach()
add_executable(desk_rebuilt programs/desk.cpp)
target_link_libraries(desk_rebuilt PRIVATE rlrun::rlrun)
target_compile_definitions(desk PRIVATE EDITION=1)
target_compile_definitions(desk_rebuilt PRIVATE EDITION=2)
foreach(name desk desk_rebuilt)
  target_compile_options(${name} PRIVATE -O0)
endforeach()
list(APPEND programs desk_rebuilt)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC rlrun_base GTest::gmock rapidcheck Boost::json)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}"
  CMAKE_PROGRAM="${CMAKE_COMMAND}" CXX_PROGRAM="${CMAKE_CXX_COMPILER}")
target_precompile_headers(test_support PRIVATE
  <gmock/gmock.h> <fmt/format.h> <boost/json.hpp> <filesystem> <random> <ranges> <thread>)
# Optimizing the tests' own code would take longer than running it.
target_compile_options(test_support PUBLIC -O0)
set_source_files_properties(support/pattern.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(test_support rlrun rlrun-group rlrun-ray)

# Stands in for the NVIDIA driver's library, for tests that put it on LD_LIBRARY_PATH.
add_library(fake_nvml MODULE programs/fake_nvml.cpp)
set_target_properties(fake_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake_nvml)
add_dependencies(test_support fake_nvml)

file(GLOB sources CONFIGURE_DEPENDS simulation/*.cpp)
add_executable(simulate ${sources})
target_include_directories(simulate PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(simulate PRIVATE
  rlrun_runtime_head rlrun_runtime_node rlrun_runtime_caller rlrun_runtime_worker CLI11::CLI11)
target_precompile_headers(simulate PRIVATE <fmt/format.h> simulation/user.hpp)
set_target_properties(simulate test_support PROPERTIES UNITY_BUILD ON)
list(APPEND programs simulate)

add_library(decoders STATIC fuzz/frames.cpp fuzz/values.cpp)
target_include_directories(decoders PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(decoders PRIVATE rlrun_actors_driver Boost::headers)
foreach(name frames value)
  # Without libFuzzer they are only there for clang-tidy.
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz/main.cpp)
  target_compile_definitions(fuzz_${name} PRIVATE DECODE=decode_${name} EXAMPLE=example_${name})
  target_link_libraries(fuzz_${name} PRIVATE decoders -fsanitize=fuzzer)
endforeach()

# rlrun_tests(NAME FILES glob... LIBRARIES target...)
function(rlrun_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "FILES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${tests_FILES})
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE test_support ${tests_LIBRARIES})
  target_precompile_headers(${name}_tests REUSE_FROM test_support)
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON)
  # The cluster's tests run OnThreeHosts, in a Slurm job, and scripts/stress runs Stress.
  # Tests share the cores, so LibTorch's threads must not spin at a barrier.
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    TEST_FILTER -OnThreeHosts.*:Heavy.*:Slow.*:Tutorial.*:*Stress.*:Packaged.*
    PROPERTIES LABELS ${name} TIMEOUT 600 ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

rlrun_tests(unit FILES base/*.cpp placement/*.cpp objectstore/*.cpp runtime/*.cpp launchers/*.cpp
  LIBRARIES rlrun_launchers_symmetric rlrun_launchers_cloud decoders GTest::gtest_main)
rlrun_tests(actor FILES actors/*.cpp driver/*.cpp LIBRARIES rlrun::rlrun)
rlrun_tests(cli FILES cli/*.cpp LIBRARIES GTest::gtest_main)
rlrun_tests(cluster FILES cluster/*.cpp LIBRARIES GTest::gtest_main)
# These take all of the cores, the disk or the memory's speed, which would upset other tests' limits.
foreach(name actor cluster)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    TEST_FILTER Heavy.* PROPERTIES LABELS ${name} TIMEOUT 300 RUN_SERIAL ON)
endforeach()
gtest_discover_tests(cluster_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
  TEST_FILTER Slow.*:Tutorial.* PROPERTIES LABELS cluster TIMEOUT 900 COST 900)
add_dependencies(cli_tests ${programs} actor_tests)
add_dependencies(cluster_tests ${programs} actor_tests)

if(TARGET rlrun_python)
  add_dependencies(cluster_tests rlrun_python)
  file(GLOB suites CONFIGURE_DEPENDS python/test_*.py)
  if(RLRUN_WITH_TORCH)
    file(GLOB more CONFIGURE_DEPENDS python/fsdp2/test_*.py)
    list(APPEND suites ${more})
    file(GLOB isolated CONFIGURE_DEPENDS python/tasks/test_*.py)
    list(APPEND suites ${isolated})
  endif()
  foreach(suite IN LISTS suites)
    string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${suite})
    set(flag "")
    if(suite IN_LIST isolated)
      set(flag --isolated)
    endif()
    add_test(NAME Python.${name}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run ${flag} ${PROJECT_BINARY_DIR} ${suite})
    set_tests_properties(Python.${name} PROPERTIES LABELS python TIMEOUT 900)
  endforeach()
endif()

if(TARGET rlrun_python AND RLRUN_WITH_TORCH)
  add_test(NAME Packages.AreMade
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/package --as-built ${PROJECT_BINARY_DIR}/tests/packages)
  set_tests_properties(Packages.AreMade PROPERTIES LABELS cluster FIXTURES_SETUP packages TIMEOUT 600)
  gtest_discover_tests(cluster_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    TEST_FILTER Packaged.* PROPERTIES LABELS cluster TIMEOUT 300 FIXTURES_REQUIRED packages)
endif()

if(RLRUN_WITH_TORCH)
  rlrun_tests(rl FILES rl/*.cpp driver/*.cpp LIBRARIES rlrun::torch)
  rl_sees(rl_tests rl/orchestrator rl/torch)
  if(TARGET rlrun_python)
    add_dependencies(rl_tests rlrun_python)
  endif()

  add_executable(numbered programs/numbered.cpp)
  target_link_libraries(numbered PRIVATE rlrun::rl)
  # Stands in for rlrun's CUDA library, for tests that put it on LD_LIBRARY_PATH.
  add_library(fake_cuda MODULE programs/fake_cuda.cpp)
  target_link_libraries(fake_cuda PRIVATE rlrun_rl_gpu)
  set_target_properties(fake_cuda PROPERTIES
    OUTPUT_NAME rlrun_cuda LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake_cuda)
  add_library(no_flock MODULE programs/no_flock.cpp)
  set_target_properties(no_flock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  rlrun_tests(training FILES training/*.cpp LIBRARIES GTest::gtest_main)
  add_dependencies(training_tests rlrun-train numbered fake_cuda no_flock cartpole)
  add_dependencies(cluster_tests rlrun-train open_notebook ask_policy fake_cuda)

  # Not for ctest: scripts/gpu-test runs it.
  add_executable(gpu_tests gpu/gpu_test.cpp gpu/model_test.cpp)
  target_link_libraries(gpu_tests PRIVATE test_support rlrun::torch GTest::gtest_main)
  rl_sees(gpu_tests rl/model_source rl/torch)
  target_precompile_headers(gpu_tests REUSE_FROM test_support)
  add_library(split_gpu MODULE gpu/split_gpu.cpp)
  set_target_properties(split_gpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(gpu_tests rlrun-train split_gpu)
endif()
