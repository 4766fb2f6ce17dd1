# `cmake --install` and the Debian package. Both can be moved: nothing installed holds an absolute path.

# The command looks for the plugin in ../lib, whatever the distribution's habit.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where the plugin is installed, under the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# quarry::header is for hosts that open the plugin at run time; quarry::quarry is for those that link to it.
add_library(quarry_header INTERFACE)
set_target_properties(quarry_header PROPERTIES EXPORT_NAME header)
install(TARGETS quarry quarry_header EXPORT quarry INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS quarry_command)
install(FILES plugin/include/quarry.h TYPE INCLUDE)

set(data ${CMAKE_INSTALL_DATADIR}/quarry)
install(DIRECTORY config/ DESTINATION ${data} FILES_MATCHING REGEX "\\.(json|ya?ml)$")
install(FILES tests/install/host.c DESTINATION ${data}/examples)
install(DIRECTORY docs TYPE DOC)
install(FILES LICENSE README.md TYPE DOC OPTIONAL)

set(package_files ${CMAKE_INSTALL_LIBDIR}/cmake/quarry)
install(EXPORT quarry NAMESPACE quarry:: FILE quarry-config.cmake DESTINATION ${package_files})
write_basic_package_version_file(quarry-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/quarry-config-version.cmake DESTINATION ${package_files})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE include_from_lib)
file(GENERATE OUTPUT quarry.pc CONTENT "\
libdir=\${pcfiledir}/..
includedir=\${libdir}/${include_from_lib}
plugin=\${libdir}/$<TARGET_SONAME_FILE_NAME:quarry>

Name: Quarry
Description: ${PROJECT_DESCRIPTION}
Version: ${PROJECT_VERSION}
Cflags: -I\${includedir}
Libs: -L\${libdir} -lquarry
")
install(FILES ${PROJECT_BINARY_DIR}/quarry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME quarry-miner) # Debian's `quarry` is a board game.
set(CPACK_PACKAGE_CONTACT "The Quarry project")
set(CPACK_PACKAGE_DESCRIPTION "Mines on CUDA, Vulkan or the CPU from inside the node's own process.
Has the plugin, its C header and the quarry command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# Opened at run time, and only needed for a card that CUDA cannot drive.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libvulkan1)
include(CPack)
