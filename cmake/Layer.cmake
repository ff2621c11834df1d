# Sets `result` to the source files in `folder` and below.
function(warpix_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
  if(NOT WARPIX_WITH_CUDA)
    list(FILTER sources EXCLUDE REGEX "[.]cu$")
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# A static library of all sources in `folder`. The other arguments go to target_link_libraries.
function(warpix_layer name folder)
  warpix_sources(sources ${folder})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC warpix_options ${ARGN})
endfunction()
