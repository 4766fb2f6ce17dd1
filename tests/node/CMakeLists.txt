# The hosts here are not built with a sanitizer, so they cannot load a plugin that is.
if(QUARRY_SANITIZE)
  return()
endif()

add_library(fixed_difficulty MODULE fixed_difficulty.c)
set_target_properties(fixed_difficulty PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fixed_difficulty PRIVATE ${CMAKE_DL_LIBS})

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(environment QUARRY_PLUGIN=$<TARGET_FILE:quarry> CARGO_TARGET_DIR=${PROJECT_BINARY_DIR}/cargo
                PYTHONDONTWRITEBYTECODE=1)

add_test(NAME node_crate COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-crate)
add_test(NAME node_patch COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_patch_node.py)
add_test(NAME node_real COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_real_node.py)
set_tests_properties(node_crate node_patch node_real
                     PROPERTIES LABELS node ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 600)
set_tests_properties(node_real PROPERTIES RUN_SERIAL ON TIMEOUT 3600)
