# libwarpix.so: the API of include/warpix over the same objects as the program's, with every other symbol hidden.
foreach(layer core cpu_kernels cuda_kernels device vision io formats api)
  if(TARGET warpix_${layer})
    set_target_properties(warpix_${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    # Without it, the compiler would not inline a file's own functions.
    target_compile_options(warpix_${layer} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
  endif()
endforeach()
# The API needs nothing of OpenCV or libarchive. In objects of their own, their users stay out of the library.
foreach(name feature_export feature_file matrix_file number_comparison)
  set_source_files_properties(lib/formats/data/${name}.cpp TARGET_DIRECTORY warpix_formats
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()
set_source_files_properties(lib/io/zip.cpp TARGET_DIRECTORY warpix_io PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(exported_symbols ${PROJECT_SOURCE_DIR}/lib/api/exported.map)
add_library(warpix_library SHARED $<TARGET_OBJECTS:warpix_api>)
add_library(warpix::warpix ALIAS warpix_library)
# The ABI is still that of 0.1, so programs that were linked then need no rebuild.
set_target_properties(warpix_library PROPERTIES OUTPUT_NAME warpix EXPORT_NAME warpix LINKER_LANGUAGE CXX
                      VERSION ${PROJECT_VERSION} SOVERSION 0.1
                      LINK_DEPENDS ${exported_symbols})
target_link_libraries(warpix_library PRIVATE warpix_vision warpix_formats)
target_link_options(warpix_library PRIVATE LINKER:--version-script=${exported_symbols} LINKER:--no-undefined)
target_include_directories(warpix_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(warpix_library INTERFACE cxx_std_17)
