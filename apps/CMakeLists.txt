warpix_layer(warpix_commands warpix/commands PUBLIC warpix_pipeline)
target_include_directories(warpix_commands PUBLIC warpix)
target_compile_definitions(warpix_commands PUBLIC WARPIX_VERSION="${PROJECT_VERSION}")

warpix_sources(cli_sources warpix/cli)
add_executable(warpix warpix/main.cpp ${cli_sources})
target_link_libraries(warpix PRIVATE warpix_commands CLI11::CLI11)

if(WARPIX_DEVELOPER_TARGETS AND NOT WARPIX_SANITIZE)
  warpix_sources(bench_sources bench)
  add_executable(warpix-bench ${bench_sources})
  target_link_libraries(warpix-bench PRIVATE warpix_vision warpix_formats opencv::imgproc ${CMAKE_DL_LIBS})
  target_link_options(warpix-bench PRIVATE -no-pie)  # Saves the bundle its relocations.
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/bench/peers ${PROJECT_BINARY_DIR}/peers SYMBOLIC)

  add_executable(warpix-samples EXCLUDE_FROM_ALL samples/main.cpp)
  target_link_libraries(warpix-samples PRIVATE warpix_formats)
endif()
