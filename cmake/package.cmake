include(CMakePackageConfigHelpers)

set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/mercer)
configure_file(cmake/mercer-config.cmake.in mercer-config.cmake @ONLY)
write_basic_package_version_file(mercer-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT mercer NAMESPACE mercer:: FILE mercer-targets.cmake DESTINATION ${destination})
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/mercer-config.cmake
  ${PROJECT_BINARY_DIR}/mercer-config-version.cmake DESTINATION ${destination})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Mercer project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kernel methods: a C++ library and a command")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libarmadillo-dev, libopenblas-dev, libhwy-dev, libtbb-dev, libnlopt-dev, libfmt-dev, libutf8proc-dev, libboost-iostreams-dev")
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
