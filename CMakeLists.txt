# Builds spvopt with cargo, for add_subdirectory, FetchContent or installing. See docs/install.md.

cmake_minimum_required(VERSION 3.20)

file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(spvopt VERSION ${version} LANGUAGES C)

find_program(SPVOPT_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(SPVOPT_CARGO_PROFILE release CACHE STRING "The cargo profile to build spvopt with")
set(SPVOPT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds spvopt")

string(REGEX REPLACE "^dev$" debug profile_dir "${SPVOPT_CARGO_PROFILE}")
set(built "${SPVOPT_CARGO_TARGET_DIR}/${profile_dir}")

include(cmake/spvopt-targets.cmake)
include(cmake/spvopt-shaders.cmake)
_spvopt_import("${built}" "${built}" "${PROJECT_SOURCE_DIR}/include" GLOBAL)
get_target_property(program spvopt::cli IMPORTED_LOCATION)
get_target_property(shared spvopt::shared IMPORTED_LOCATION)
get_target_property(static spvopt::spvopt IMPORTED_LOCATION)

# cargo knows what is out of date, so it runs in every build.
add_custom_target(spvopt_cargo ALL
  COMMAND "${SPVOPT_CARGO}" build --locked --profile "${SPVOPT_CARGO_PROFILE}"
          --target-dir "${SPVOPT_CARGO_TARGET_DIR}"
  BYPRODUCTS "${program}" "${shared}" "${static}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)
foreach(target IN ITEMS cli shared spvopt)
  add_dependencies(spvopt::${target} spvopt_cargo)
endforeach()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(cmake/install.cmake)
endif()
