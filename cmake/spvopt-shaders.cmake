# spvopt_optimize_shaders(<target> SOURCES <module>... [FLAGS <flag>...] [PROGRAM <command>...]
#                         [OUTPUT_DIRECTORY <dir>] [BASE_DIRECTORY <dir>] [OUTPUT_VARIABLE <var>])
#
# Adds a target that optimizes each module whenever it, the flags or spvopt have changed.
# docs/install.md has the details.

function(spvopt_optimize_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "" "OUTPUT_DIRECTORY;BASE_DIRECTORY;OUTPUT_VARIABLE" "SOURCES;FLAGS;PROGRAM")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "spvopt_optimize_shaders: expected <target> SOURCES <module>...")
  endif()
  if(NOT DEFINED arg_FLAGS)
    set(arg_FLAGS -O)
  endif()
  if(NOT DEFINED arg_PROGRAM)
    set(arg_PROGRAM spvopt::cli)
  endif()
  list(GET arg_PROGRAM -1 program)
  if(NOT DEFINED arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY optimized)
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

  set(configs "${arg_FLAGS}")
  list(FILTER configs INCLUDE REGEX "^-Oconfig=")
  list(TRANSFORM configs REPLACE "^-Oconfig=" "")

  set(outputs "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    if(DEFINED arg_BASE_DIRECTORY)
      cmake_path(ABSOLUTE_PATH arg_BASE_DIRECTORY NORMALIZE)
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${arg_BASE_DIRECTORY}" OUTPUT_VARIABLE name)
    else()
      cmake_path(GET source FILENAME name)
    endif()
    string(REGEX REPLACE "\\.spvasm$" ".spv" name "${name}")
    cmake_path(SET output NORMALIZE "${arg_OUTPUT_DIRECTORY}/${name}")
    if(name MATCHES "^\\.\\./")
      message(FATAL_ERROR "spvopt_optimize_shaders: ${source} is not below BASE_DIRECTORY")
    elseif(output IN_LIST outputs)
      message(FATAL_ERROR "spvopt_optimize_shaders: two sources would be ${output}; give BASE_DIRECTORY")
    elseif(output STREQUAL source)
      message(FATAL_ERROR "spvopt_optimize_shaders: ${source} would be overwritten")
    endif()

    cmake_path(GET output PARENT_PATH folder)
    add_custom_command(OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND ${arg_PROGRAM} ${arg_FLAGS} "${source}" -o "${output}"
      DEPENDS "${source}" ${configs} "${program}"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Optimizing ${name}"
      COMMAND_EXPAND_LISTS # Also drops a generator expression that gives nothing.
      VERBATIM)
    list(APPEND outputs "${output}")
  endforeach()

  add_custom_target(${target} ALL DEPENDS ${outputs})
  if(DEFINED arg_OUTPUT_VARIABLE)
    set(${arg_OUTPUT_VARIABLE} "${outputs}" PARENT_SCOPE)
  endif()
endfunction()
