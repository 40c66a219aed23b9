# spvopt under the target names and header paths of SPIRV-Tools, for projects that are not to be
# edited. No search finds this folder unless it is named. See docs/switching.md.

if(NOT TARGET SPIRV-Tools-opt)
  if(NOT TARGET spvopt::spvopt)
    include("${CMAKE_CURRENT_LIST_DIR}/../spvopt-config.cmake")
  endif()
  get_target_property(_spvopt_include spvopt::spvopt INTERFACE_INCLUDE_DIRECTORIES)
  foreach(_spvopt_name IN ITEMS SPIRV-Tools SPIRV-Tools-opt)
    add_library(${_spvopt_name} INTERFACE IMPORTED)
    target_include_directories(${_spvopt_name} INTERFACE "${_spvopt_include}/spvopt/drop-in")
    target_link_libraries(${_spvopt_name} INTERFACE spvopt::spvopt)
  endforeach()
endif()
