# Builds spvopt with cargo, for add_subdirectory, FetchContent or installing. See docs/install.md.

cmake_minimum_required(VERSION 3.20)

file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(spvopt VERSION ${version} LANGUAGES C)

find_program(SPVOPT_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin" REQUIRED)
set(SPVOPT_CARGO_PROFILE release CACHE STRING "The cargo profile to build spvopt with")
set(SPVOPT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds spvopt")
# On Windows, cargo's own choice is usually MSVC, whose static libraries GCC cannot link.
set(usual_target "")
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(usual_target x86_64-pc-windows-gnu)
endif()
set(SPVOPT_CARGO_TARGET "${usual_target}" CACHE STRING "The Rust target to build for, if not the host")

string(REGEX REPLACE "^dev$" debug profile_dir "${SPVOPT_CARGO_PROFILE}")
cmake_path(SET built NORMALIZE "${SPVOPT_CARGO_TARGET_DIR}/${SPVOPT_CARGO_TARGET}/${profile_dir}")
list(TRANSFORM SPVOPT_CARGO_TARGET PREPEND --target= OUTPUT_VARIABLE target_option)

include(cmake/spvopt-targets.cmake)
include(cmake/spvopt-shaders.cmake)
_spvopt_import("${built}" "${built}" "${PROJECT_SOURCE_DIR}/include" GLOBAL)
get_target_property(program spvopt::cli IMPORTED_LOCATION)
get_target_property(shared spvopt::shared IMPORTED_LOCATION)
get_target_property(static spvopt::spvopt IMPORTED_LOCATION)
get_property(import_library TARGET spvopt::shared PROPERTY IMPORTED_IMPLIB)

# cargo knows what is out of date, so it runs in every build.
add_custom_target(spvopt_cargo ALL
  COMMAND "${SPVOPT_CARGO}" build --locked --profile "${SPVOPT_CARGO_PROFILE}"
          --target-dir "${SPVOPT_CARGO_TARGET_DIR}" ${target_option}
  BYPRODUCTS "${program}" "${shared}" "${static}" ${import_library}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)
foreach(target IN ITEMS cli shared spvopt)
  add_dependencies(spvopt::${target} spvopt_cargo)
endforeach()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(cmake/install.cmake)
endif()
