# What `cmake --install` lays down. No installed file names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(PROGRAMS "${program}" TYPE BIN)
install(FILES "${static}" TYPE LIB)
if(WIN32)
  install(FILES "${shared}" TYPE BIN)
  install(FILES "${import_library}" TYPE LIB)
else()
  install(PROGRAMS "${shared}" TYPE LIB)
endif()
if(APPLE)
  # The linker has named the library after its place in the build folder.
  install(CODE "execute_process(COMMAND \"${CMAKE_INSTALL_NAME_TOOL}\" -id @rpath/libspvopt.dylib
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR}/libspvopt.dylib\")")
endif()
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE-APACHE LICENSE-MIT TYPE DOC)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/spvopt")
configure_package_config_file(cmake/spvopt-config.cmake.in spvopt-config.cmake
  INSTALL_DESTINATION "${package_dir}"
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(spvopt-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/spvopt-targets.cmake cmake/spvopt-shaders.cmake
  "${PROJECT_BINARY_DIR}/spvopt-config.cmake" "${PROJECT_BINARY_DIR}/spvopt-config-version.cmake"
  DESTINATION "${package_dir}")
install(DIRECTORY cmake/drop-in DESTINATION "${package_dir}")

file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM _SPVOPT_SYSTEM_LIBRARIES PREPEND -l OUTPUT_VARIABLE private_libraries)
list(JOIN private_libraries " " private_libraries)
configure_file(cmake/spvopt.pc.in spvopt.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/spvopt.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The program writes its own manual and completions, if it can run here.
if(NOT SPVOPT_CARGO_TARGET OR NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(share "${PROJECT_BINARY_DIR}/share")
  set(run "${program}")
  if(SPVOPT_CARGO_TARGET)
    list(PREPEND run ${CMAKE_CROSSCOMPILING_EMULATOR})
  endif()
  add_custom_command(TARGET spvopt_cargo POST_BUILD
    COMMAND ${run} man -o "${share}/man1"
    COMMAND ${run} completions bash > "${share}/spvopt"
    COMMAND ${run} completions zsh > "${share}/_spvopt"
    COMMAND ${run} completions fish > "${share}/spvopt.fish"
    VERBATIM)
  install(DIRECTORY "${share}/man1" TYPE MAN)
  install(FILES "${share}/spvopt" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  install(FILES "${share}/_spvopt" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
  install(FILES "${share}/spvopt.fish" DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
endif()

# `cpack` makes an archive of all this.
string(TOLOWER "spvopt-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
if(WIN32)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR TGZ)
endif()
include(CPack)
