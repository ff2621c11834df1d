# What `cmake --install` and CPack take, all of which the target `installable` builds.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The program describes itself: `name` is what it prints for the other arguments.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
function(warpix_describe name)
  add_custom_command(OUTPUT ${generated}/${name} COMMAND warpix ${ARGN} > ${generated}/${name} DEPENDS warpix)
  target_sources(installable PRIVATE ${generated}/${name})
endfunction()

add_custom_target(installable ALL)
add_dependencies(installable warpix_library)
warpix_describe(warpix.1 manual)
foreach(shell bash zsh fish)
  warpix_describe(warpix.${shell} completion ${shell})
endforeach()

set(share ${CMAKE_INSTALL_DATADIR})
install(TARGETS warpix)
install(FILES ${generated}/warpix.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/warpix.bash DESTINATION ${share}/bash-completion/completions RENAME warpix)
install(FILES ${generated}/warpix.fish DESTINATION ${share}/fish/vendor_completions.d)
install(FILES ${generated}/warpix.zsh DESTINATION ${share}/zsh/site-functions RENAME _warpix)
if(EXISTS /etc/debian_version)
  # Under /usr, Debian's zsh looks only here.
  install(FILES ${generated}/warpix.zsh DESTINATION ${share}/zsh/vendor-completions RENAME _warpix)
endif()
install(DIRECTORY data/samples data/labelled DESTINATION ${share}/warpix)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DOCDIR})
# Minimal Debian systems drop every other file of share/doc.
file(READ NOTICE notices)
file(READ LICENSE licence)
file(GENERATE OUTPUT ${generated}/copyright CONTENT "${notices}\n${licence}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS NOTICE LICENSE)
install(FILES ${generated}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpix)
install(TARGETS warpix_library EXPORT warpix INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/warpix TYPE INCLUDE)
install(EXPORT warpix NAMESPACE warpix:: FILE warpixConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${generated}/warpixConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/warpixConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME warpix-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The warpix authors")
set(CPACK_PACKAGE_DESCRIPTION "A command-line toolkit and a C++ library that warp, filter, match, align and compare
images. The results are the same bytes on the CPU and on an NVIDIA GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libheif is loaded at run time, where dpkg-shlibdeps does not see it. Since 1.16 its decoders are packages apart.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libheif1 (>= 1.15), libheif-plugin-libde265 | libheif1 (<< 1.16), \
libheif-plugin-dav1d | libheif-plugin-aomdec | libheif1 (<< 1.16)")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
