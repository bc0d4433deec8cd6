foreach(name actors objects)
  add_executable(api_${name} api/${name}.cpp)
  target_link_libraries(api_${name} PRIVATE rlrun::rlrun)
endforeach()
