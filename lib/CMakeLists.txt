warpix_layer(warpix_core core PUBLIC fmt::fmt Threads::Threads)

warpix_layer(warpix_device device PUBLIC warpix_cpu_kernels $<TARGET_NAME_IF_EXISTS:warpix_cuda_kernels>
  PRIVATE ${CMAKE_DL_LIBS})

warpix_layer(warpix_vision vision PUBLIC warpix_device)

warpix_layer(warpix_io io PUBLIC warpix_core PRIVATE archive::archive)

warpix_layer(warpix_formats formats PUBLIC warpix_io warpix_device
  PRIVATE JPEG::JPEG PNG::PNG ZLIB::ZLIB PkgConfig::deflate PkgConfig::tiff PkgConfig::webp opencv::core
          nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(warpix_formats SYSTEM PRIVATE ${STB_INCLUDE_DIR} ${heif_INCLUDE_DIRS})

warpix_layer(warpix_visualize visualize PUBLIC warpix_formats warpix_vision PRIVATE opencv::imgproc)

warpix_layer(warpix_pipeline pipeline PUBLIC warpix_visualize)

warpix_layer(warpix_api api PRIVATE warpix_vision warpix_formats)
target_include_directories(warpix_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
