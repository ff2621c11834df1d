# OpenCV's own CMake package comes only with all of its modules, so each is found by hand. Static archives
# come first: the shared core loads LAPACK and a Fortran runtime, which cost every start and every bundle.
find_path(OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5 REQUIRED)

# Defines opencv::<module>, which links to the other arguments.
function(warpix_find_opencv module)
  find_library(OPENCV_${module}_LIBRARY NAMES libopencv_${module}.a opencv_${module} REQUIRED)
  add_library(opencv::${module} UNKNOWN IMPORTED)
  set_target_properties(opencv::${module} PROPERTIES IMPORTED_LOCATION ${OPENCV_${module}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${OPENCV_INCLUDE_DIR} INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

find_library(OPENCV_SHARED_CORE opencv_core REQUIRED)
warpix_needs_of(${OPENCV_SHARED_CORE} opencv_needs)
# Only X11 needs libbsd. Listed here, it would be loaded for functions that libc has too.
list(FILTER opencv_needs EXCLUDE REGEX "/libbsd\\.so")
# The tests and the benchmark reach a few LAPACK routines through OpenCV. A shared LAPACK is 10 to 40 MB.
find_library(LAPACK_ARCHIVE liblapack.a PATH_SUFFIXES lapack)
find_library(BLAS_ARCHIVE libblas.a PATH_SUFFIXES blas)
if(LAPACK_ARCHIVE AND BLAS_ARCHIVE)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libgfortran.a OUTPUT_VARIABLE fortran_archive
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_ABSOLUTE "${fortran_archive}")
    list(PREPEND opencv_needs ${fortran_archive})
  endif()
  list(PREPEND opencv_needs ${LAPACK_ARCHIVE} ${BLAS_ARCHIVE})
endif()
# OpenCV's arrays can be OpenGL buffers. Ours never are, so its one call into GLX need not load X11.
list(PREPEND opencv_needs -Wl,--defsym=glXGetProcAddressARB=0)

warpix_find_opencv(core ${opencv_needs})
warpix_find_opencv(imgproc opencv::core)
if(WARPIX_DEVELOPER_TARGETS)
  warpix_find_opencv(flann opencv::core)
  warpix_find_opencv(features2d opencv::imgproc opencv::flann)
  warpix_find_opencv(calib3d opencv::features2d)
endif()
