find_package(Catch2 REQUIRED)

add_library(quarry_test_main STATIC support/main.cpp)
target_compile_options(quarry_test_main PRIVATE -O0)
target_link_libraries(quarry_test_main PUBLIC Catch2::Catch2 fmt::fmt)
target_compile_definitions(quarry_test_main PUBLIC QUARRY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# quarry_test(NAME SOURCES ... LIBRARIES ...) builds a Catch2 suite as NAME_tests and registers it with CTest.
function(quarry_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_tests ${arg_SOURCES})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # Test code is not worth the optimiser's time.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE quarry_test_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name}_tests)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

add_subdirectory(config)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(hosts)
add_subdirectory(kernels)
add_subdirectory(plugin)
add_subdirectory(sensors)
add_subdirectory(status)
add_subdirectory(vulkan)
