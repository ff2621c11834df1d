# A project of its own, since it needs Clang and only the parsers. scripts/fuzz.sh builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(warpix_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
get_filename_component(root ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
include(${root}/cmake/Dependencies.cmake)

add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined LINKER:--as-needed,--gc-sections)

file(GLOB_RECURSE parser_sources CONFIGURE_DEPENDS ${root}/lib/core/*.cpp ${root}/lib/io/*.cpp
     ${root}/lib/formats/*.cpp ${root}/lib/device/stream.cpp ${root}/kernels/jpeg/*.cpp ${root}/kernels/png/*.cpp)
list(FILTER parser_sources EXCLUDE REGEX "/feature_export\\.cpp$")
add_library(parsers STATIC ${parser_sources} images.cpp main.cpp)
target_compile_definitions(parsers PUBLIC WARPIX_SANITIZED WARPIX_WITH_CUDA=0 HWY_COMPILE_ONLY_STATIC)
target_include_directories(parsers PUBLIC ${root} ${root}/lib)
target_include_directories(parsers SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(parsers PUBLIC fmt::fmt Threads::Threads JPEG::JPEG PNG::PNG ZLIB::ZLIB PkgConfig::deflate
                      PkgConfig::tiff PkgConfig::webp PkgConfig::highway nlohmann_json::nlohmann_json
                      archive::archive opencv::core)

file(GLOB targets CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS targets)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE parsers)
endforeach()
