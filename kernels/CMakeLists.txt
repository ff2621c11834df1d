# Each topic's folder holds both back ends: SIMD loops in .cpp files, and CUDA kernels in .cu files.
file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS *.cpp)
add_library(warpix_cpu_kernels STATIC ${cpu_sources})
target_link_libraries(warpix_cpu_kernels PUBLIC warpix_options warpix_core PkgConfig::highway)
# Formulas use operators, which the scalable vector types of SVE and RVV lack.
target_compile_definitions(warpix_cpu_kernels PUBLIC HWY_DISABLE_PCLMUL_AES
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
if(WARPIX_SANITIZE OR WARPIX_LINT)
  # All instruction sets share one source, so one stands for the rest in these slow checks.
  target_compile_definitions(warpix_cpu_kernels PRIVATE HWY_COMPILE_ONLY_STATIC)
  # Unless it is inlined, each vector operation is a call with checks of its own.
  target_compile_options(warpix_cpu_kernels PRIVATE -O1)
elseif(WARPIX_QUICK)
  target_compile_definitions(warpix_cpu_kernels PRIVATE HWY_COMPILE_ONLY_STATIC)
  # After the floor that warpix_options sets.
  add_library(warpix_native INTERFACE)
  target_compile_options(warpix_native INTERFACE -march=native -O1 -ftree-vectorize -fno-trapping-math)
  target_link_libraries(warpix_cpu_kernels PRIVATE warpix_native)
  # Only tests call these forms of the GPU's decoders.
  set_source_files_properties(jpeg/decode.cpp png/decode.cpp PROPERTIES COMPILE_OPTIONS -O0)
else()
  # Highway includes each file once per instruction set, which rules out unity builds.
  set_target_properties(warpix_cpu_kernels PROPERTIES UNITY_BUILD OFF)
  target_compile_options(warpix_cpu_kernels PRIVATE -O3)
  # Lets GCC compute both sides of a choice, which it must in order to vectorise these files. No result changes.
  set_source_files_properties(features/corner_search.cpp features/sift_describe.cpp filters/sobel.cpp
                              filters/fusion.cpp filters/stack.cpp filters/statistics.cpp pixels/adjust.cpp pixels/combine.cpp
                              pixels/integral.cpp pixels/sauvola.cpp pixels/threshold.cpp
                              PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
endif()

if(WARPIX_WITH_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu)
  if(WARPIX_QUICK)
    # One file a topic. CMake has unity builds of CUDA only from 3.31 on.
    file(GLOB topics RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
    list(REMOVE_ITEM topics CMakeLists.txt)
    set(cuda_sources "")
    foreach(topic IN LISTS topics)
      file(GLOB includes ${topic}/*.cu)
      list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
      string(JOIN "" includes ${includes})
      file(GENERATE OUTPUT ${topic}.cu CONTENT "${includes}")
      list(APPEND cuda_sources ${CMAKE_CURRENT_BINARY_DIR}/${topic}.cu)
    endforeach()
  endif()
  add_library(warpix_cuda_kernels STATIC ${cuda_sources})
  target_link_libraries(warpix_cuda_kernels PUBLIC warpix_options CUDA::cudart_static)
  # The driver loads a file's kernels together, so small files let a short run start sooner.
  set_target_properties(warpix_cuda_kernels PROPERTIES UNITY_BUILD OFF)
endif()
