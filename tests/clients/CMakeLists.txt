# Programs that use an installed spvopt as its users do. `.ci/run clients windows` builds and
# runs them.

cmake_minimum_required(VERSION 3.20)
project(spvopt_clients LANGUAGES C CXX)

find_package(spvopt 0.1 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(spvopt_pc REQUIRED IMPORTED_TARGET spvopt)
set(SPIRV_TOOLS_ROOT "" CACHE PATH "An installation of SPIRV-Tools, to use beside spvopt")

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON) # The warnings are for spvopt's headers above all.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)

if(WIN32)
  set(runner ${CMAKE_CROSSCOMPILING_EMULATOR})
  set(program PROGRAM ${runner} $<TARGET_FILE:spvopt::cli>)
else()
  find_program(VALGRIND valgrind REQUIRED)
  # The assembler's static hash table is held by a pointer into its middle, which looks "possibly" lost.
  set(runner "${VALGRIND}" --quiet --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=definite,indirect)
endif()

# The clients compare the library's results with the program's.
set(sources ../../examples/tint.spvasm vertex.spvasm fragment.spvasm)
spvopt_optimize_shaders(assembled ${program} SOURCES ${sources} FLAGS --target-env=vulkan1.0 OUTPUT_DIRECTORY in)
spvopt_optimize_shaders(optimized ${program} SOURCES ${sources} FLAGS -O $<$<CONFIG:Never>:--strip-debug>)

enable_testing()
function(add_client name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Threads::Threads ${ARGN})
  add_test(NAME ${name} COMMAND ${runner} $<TARGET_FILE:${name}>)
endfunction()

add_client(c_client client.c spvopt::shared)
add_client(cpp_client client.cpp spvopt::spvopt)
target_compile_definitions(cpp_client PRIVATE SPVOPT_OWN_TYPES)
target_compile_options(cpp_client PRIVATE -fno-exceptions -fno-rtti)

find_package(SPIRV-Tools-opt REQUIRED PATHS "${spvopt_DIR}/drop-in" NO_DEFAULT_PATH)
add_client(drop_in_client drop_in.cpp SPIRV-Tools-opt)

add_executable(c_example ../../examples/optimize.c)
target_link_libraries(c_example PRIVATE PkgConfig::spvopt_pc)
add_test(NAME c_example COMMAND sh -c "\"$@\" < in/tint.spv | cmp - optimized/tint.spv"
  sh ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:c_example>)

if(WIN32)
  return() # The rest needs ELF, or SPIRV-Tools built for the same platform.
endif()
add_test(NAME soname COMMAND sh -c "${CMAKE_READELF} -d \"$0\" | grep 'SONAME.*libspvopt.so'" $<TARGET_FILE:spvopt::shared>)

find_library(SPIRV_TOOLS_LIBRARY SPIRV-Tools HINTS "${SPIRV_TOOLS_ROOT}/lib" REQUIRED)
foreach(first IN ITEMS SPVOPT SPIRV_TOOLS)
  add_client(beside_${first}_first beside.cpp spvopt::shared "${SPIRV_TOOLS_LIBRARY}")
  target_compile_definitions(beside_${first}_first PRIVATE ${first}_FIRST)
  target_include_directories(beside_${first}_first SYSTEM PRIVATE "${SPIRV_TOOLS_ROOT}/include")
endforeach()
