# The targets, whether spvopt is installed or built as part of another project:
#   spvopt::spvopt  the static library     spvopt::shared  the shared library
#   spvopt::cli     the program

# What Rust's standard library needs, from `rustc --print native-static-libs`.
if(WIN32)
  set(_SPVOPT_SYSTEM_LIBRARIES ntdll userenv ws2_32 dbghelp)
elseif(APPLE OR ANDROID)
  set(_SPVOPT_SYSTEM_LIBRARIES m)
else()
  set(_SPVOPT_SYSTEM_LIBRARIES pthread m ${CMAKE_DL_LIBS})
endif()

# Further arguments go to add_library and add_executable.
function(_spvopt_import bin_dir lib_dir include_dir)
  add_library(spvopt::spvopt STATIC IMPORTED ${ARGN})
  set_target_properties(spvopt::spvopt PROPERTIES
    IMPORTED_LOCATION "${lib_dir}/${CMAKE_STATIC_LIBRARY_PREFIX}spvopt${CMAKE_STATIC_LIBRARY_SUFFIX}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
    INTERFACE_LINK_LIBRARIES "${_SPVOPT_SYSTEM_LIBRARIES}")

  add_library(spvopt::shared SHARED IMPORTED ${ARGN})
  set_target_properties(spvopt::shared PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")
  if(WIN32)
    set_target_properties(spvopt::shared PROPERTIES
      IMPORTED_LOCATION "${bin_dir}/spvopt.dll"
      IMPORTED_IMPLIB "${lib_dir}/${CMAKE_IMPORT_LIBRARY_PREFIX}spvopt.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
  else()
    set_target_properties(spvopt::shared PROPERTIES
      IMPORTED_LOCATION "${lib_dir}/libspvopt${CMAKE_SHARED_LIBRARY_SUFFIX}")
    if(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
      set_target_properties(spvopt::shared PROPERTIES IMPORTED_SONAME libspvopt.so)
    elseif(APPLE)
      set_target_properties(spvopt::shared PROPERTIES IMPORTED_SONAME @rpath/libspvopt.dylib)
    else()
      set_target_properties(spvopt::shared PROPERTIES IMPORTED_NO_SONAME TRUE)
    endif()
  endif()

  add_executable(spvopt::cli IMPORTED ${ARGN})
  set_target_properties(spvopt::cli PROPERTIES
    IMPORTED_LOCATION "${bin_dir}/spvopt${CMAKE_EXECUTABLE_SUFFIX}")
endfunction()
