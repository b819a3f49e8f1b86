# What `cmake --install` gives a C program. The result can be moved to another prefix.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/hotkiln")
install(TARGETS hotkiln hotkiln_static EXPORT hotkiln COMPONENT library)
install(DIRECTORY runtime/include/hotkiln host/include/hotkiln TYPE INCLUDE COMPONENT library)
install(EXPORT hotkiln NAMESPACE hotkiln:: FILE hotkiln-targets.cmake
        DESTINATION "${package_folder}" COMPONENT library)

# A program that works with one release works with every later one.
write_basic_package_version_file(hotkiln-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/hotkiln-config.cmake cmake/embed-sources.cmake cmake/write-sources.cmake
              "${PROJECT_BINARY_DIR}/hotkiln-config-version.cmake"
        DESTINATION "${package_folder}" COMPONENT library)

file(RELATIVE_PATH includes_from_libraries "${CMAKE_INSTALL_FULL_LIBDIR}"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/hotkiln.pc.in hotkiln.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/hotkiln.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
        COMPONENT library)
