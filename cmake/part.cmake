# How a folder becomes a target.

add_library(rlrun_pch OBJECT cmake/pch.cpp)
target_precompile_headers(rlrun_pch PRIVATE
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <mutex> <optional> <set>
  <span> <string> <thread> <unordered_map> <unordered_set> <variant> <vector>
  <fmt/format.h> <capnp/message.h> <capnp/generated-header-support.h>)
target_link_libraries(rlrun_pch PRIVATE fmt::fmt PkgConfig::capnp)

function(rlrun_part_names out)
  list(TRANSFORM ARGN REPLACE "/" "_")
  list(TRANSFORM ARGN PREPEND "rlrun_")
  set(${out} ${ARGN} PARENT_SCOPE)
endfunction()

# rlrun_part(FOLDER [WITH subfolder...] [USES folder...] [LIBRARIES target...] [OWN_PCH])
#
# A part's include path holds links to its own folder and to the folders it uses, and nothing else
# of this tree: an include against the layers does not compile.
function(rlrun_part folder)
  cmake_parse_arguments(PARSE_ARGV 1 part "OWN_PCH" "" "WITH;USES;LIBRARIES")
  rlrun_part_names(name ${folder})
  rlrun_part_names(uses ${part_USES})
  set(source ${PROJECT_SOURCE_DIR}/${folder})
  set(view ${PROJECT_BINARY_DIR}/views/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${source} ${view}/${folder} SYMBOLIC)

  set(patterns ${source}/*.cpp)
  foreach(subfolder IN LISTS part_WITH)
    list(APPEND patterns ${source}/${subfolder}/*.cpp)
  endforeach()
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${RLRUN_UNITY})
  target_include_directories(${name} PUBLIC ${view})
  if(EXISTS ${source}/include)
    target_include_directories(${name} PUBLIC ${source}/include)
  endif()
  target_link_libraries(${name} PUBLIC ${uses} fmt::fmt PRIVATE ${part_LIBRARIES})
  if(NOT part_OWN_PCH)
    target_precompile_headers(${name} REUSE_FROM rlrun_pch)
  endif()
endfunction()

# rlrun_library(NAME PARTS folder... HEADERS folder...)
#
# The shared library rlrun::NAME. Its users see the `include` folders of HEADERS, and no symbol of
# the libraries inside it.
function(rlrun_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "" "PARTS;HEADERS")
  rlrun_part_names(parts ${library_PARTS})
  set(target rlrun_lib_${name})
  add_library(${target} SHARED)
  add_library(rlrun::${name} ALIAS ${target})
  foreach(part IN LISTS parts)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${part}>)
  endforeach()
  target_link_libraries(${target} PRIVATE ${parts})
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:-Bsymbolic-functions
    LINKER:--no-undefined)
  target_compile_features(${target} INTERFACE cxx_std_20)
  foreach(folder IN LISTS library_HEADERS)
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
    install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
  endforeach()
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} LINKER_LANGUAGE CXX SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
  install(TARGETS ${target} EXPORT rlrun INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()
