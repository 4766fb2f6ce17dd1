cmake_minimum_required(VERSION 3.22)
project(quarry VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "A mining plugin for the Quantus node")

option(QUARRY_TESTS "Build the test suites" OFF)
option(QUARRY_WERROR "Treat compiler warnings as errors" OFF)
set(QUARRY_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize= takes them")
include(CMakeDependentOption)
cmake_dependent_option(QUARRY_FUZZ "Build the libFuzzer targets" ON
                       "CMAKE_CXX_COMPILER_ID STREQUAL Clang;QUARRY_SANITIZE MATCHES address" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    $<$<BOOL:${QUARRY_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC 12 sees overlaps in std::string that are not there.
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Wno-deprecated-declarations) # Clang blames std::stable_sort for what GCC 12's library calls.
endif()
if(QUARRY_SANITIZE)
  add_compile_options(-fsanitize=${QUARRY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${QUARRY_SANITIZE}
                   $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${PROJECT_SOURCE_DIR}/tests/support/keep_loaded.cpp>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    add_compile_options(-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/sanitizer-ignorelist.txt)
  endif()
endif()
if(QUARRY_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
add_compile_definitions(QUARRY_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR} plugin/include)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)
include(cmake/Cuda.cmake)
include(cmake/Embed.cmake)
include(cmake/Precompile.cmake)
include(cmake/RapidJson.cmake)

add_subdirectory(kernels)
add_subdirectory(config)
add_subdirectory(plugin)
add_subdirectory(node_glue)
# Small files spend most of their build and lint time on the same standard headers, so these are compiled eight at a time.
set(small_files quarry_config quarry_core quarry_engine_cuda quarry_engine_vulkan quarry_http quarry_journal
                quarry_sensors quarry_status)
set_target_properties(${small_files} PROPERTIES UNITY_BUILD ON)
quarry_precompiled_header(standard_headers)
quarry_use_precompiled(standard_headers ${small_files} quarry_command quarry_engine_cpu quarry_host quarry_subcommands
                       quarry_system)
# Alone in its object, so that a program that never calls the ABI need not define make_environment().
set_source_files_properties(plugin/abi.cpp TARGET_DIRECTORY quarry_core PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
include(cmake/Install.cmake)

if(QUARRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
