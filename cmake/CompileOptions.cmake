set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 20)
# CMake 3.25.1 does not know nvcc's flag for it.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
if(WARPIX_LINT OR (WARPIX_QUICK AND cores LESS_EQUAL 4))
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
else()
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

# Everything links this target, so that no file can round differently from the rest.
add_library(warpix_options INTERFACE)
target_include_directories(warpix_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(warpix_options INTERFACE WARPIX_WITH_CUDA=$<BOOL:${WARPIX_WITH_CUDA}>)

set(cxx_options -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections -Wall -Wextra -Wshadow
                -Wno-missing-field-initializers)
set(cuda_options --fmad=false --expt-relaxed-constexpr
                 -Xcompiler=-ffp-contract=off -Xfatbin=-compress-all)
# nvcc 12.8 has this flag too, but drivers before 550 could not load the result.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  list(APPEND cuda_options --compress-mode=$<IF:$<BOOL:${WARPIX_QUICK}>,speed,size>)
endif()
if(WARPIX_QUICK)
  # Looking for warnings takes time, and the other builds do it.
  list(FILTER cxx_options EXCLUDE REGEX "^-W")
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -DNDEBUG -w -pipe")
  # Not --Ofast-compile: with it, nvcc 13.0 reads some __grid_constant__ parameters at wrong addresses.
  set(CMAKE_CUDA_FLAGS_RELEASE "-Xcompiler=-Og -DNDEBUG")
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # SSE4.2 is the floor, so every SIMD target has vectors of at least 128 bits.
  list(APPEND cxx_options -march=x86-64-v2)
endif()
if(WARPIX_WERROR)
  list(APPEND cxx_options -Werror)
  list(APPEND cuda_options -Werror=all-warnings)
endif()
if(WARPIX_SANITIZE)
  # As flags and not options, so that a target's own options come later and win.
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1 -DNDEBUG -fsanitize=${WARPIX_SANITIZE} -fno-sanitize-recover=all")
  target_compile_definitions(warpix_options INTERFACE WARPIX_SANITIZED)
endif()
target_compile_options(warpix_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>"
                                                "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
target_link_options(warpix_options INTERFACE LINKER:--gc-sections LINKER:--as-needed)
