# scripts/packages.sh names the Debian and Ubuntu packages that provide these.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy>=1.0.3)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(tiff REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(webp REQUIRED IMPORTED_TARGET libwebp libwebpmux)
# Only its headers: the library is loaded when a file needs it.
pkg_check_modules(heif REQUIRED libheif>=1.15)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)

# A static archive does not say what it needs, but its shared twin does. The linker drops what goes unused.
function(warpix_needs_of shared_library result)
  execute_process(COMMAND ldd ${shared_library} OUTPUT_VARIABLE needs)
  string(REGEX MATCHALL "=> /[^ ]+" needs "${needs}")
  list(TRANSFORM needs REPLACE "^=> " "")
  list(FILTER needs EXCLUDE REGEX "/lib(GL[A-Za-z]*|c|m|gcc_s|stdc\\+\\+)\\.so")
  set(${result} ${needs} PARENT_SCOPE)
endfunction()

# libarchive's XAR format needs libxml2 and ICU, which would cost every start and every bundle. So the static
# archive comes first, and the XAR writer, which its table of formats refers to, is left out.
find_path(LIBARCHIVE_INCLUDE_DIR archive.h REQUIRED)
find_library(LIBARCHIVE_LIBRARY NAMES libarchive.a archive REQUIRED)
find_library(LIBARCHIVE_SHARED archive REQUIRED)
warpix_needs_of(${LIBARCHIVE_SHARED} archive_needs)
add_library(archive::archive UNKNOWN IMPORTED)
set_target_properties(archive::archive PROPERTIES IMPORTED_LOCATION ${LIBARCHIVE_LIBRARY}
                      INTERFACE_INCLUDE_DIRECTORIES ${LIBARCHIVE_INCLUDE_DIR} INTERFACE_LINK_LIBRARIES "${archive_needs}"
                      INTERFACE_LINK_OPTIONS LINKER:--defsym=archive_write_set_format_xar=0)

include(${CMAKE_CURRENT_LIST_DIR}/OpenCv.cmake)

if(WARPIX_DEVELOPER_TARGETS)
  find_package(GTest REQUIRED)
endif()
