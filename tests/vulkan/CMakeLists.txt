add_subdirectory(stand_in)
quarry_test(vulkan SOURCES engine_test.cpp LIBRARIES quarry_engine_vulkan quarry_stand_in_vulkan Threads::Threads)
add_test(NAME vulkan_reopening COMMAND vulkan_tests [fresh])

# Real drivers are not instrumented, and map memory where the sanitizers keep their own.
if(QUARRY_SANITIZE)
  return()
endif()

# The shaders run on the cards of this machine, and on lavapipe under the validation layers, which must stay silent.
quarry_test(vulkan_gpu SOURCES shader_test.cpp LIBRARIES quarry_engine_vulkan quarry_vulkan_headers)
quarry_shader(vulkan_gpu_tests arithmetic)
set_tests_properties(vulkan_gpu PROPERTIES LABELS gpu RUN_SERIAL ON)

find_file(QUARRY_LAVAPIPE NAMES lvp_icd.x86_64.json lvp_icd.json PATH_SUFFIXES share/vulkan/icd.d REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME vulkan_lavapipe COMMAND vulkan_gpu_tests)
foreach(bits 32 64)
  add_test(NAME vulkan_devnet_u${bits} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_devnet.py
           $<TARGET_FILE:quarry_command> vulkan-u${bits})
endforeach()
set(environment QUARRY_TEST_ON_LAVAPIPE=1 VK_ICD_FILENAMES=${QUARRY_LAVAPIPE} LP_NUM_THREADS=1
                VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
                VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
set_tests_properties(vulkan_lavapipe vulkan_devnet_u32 vulkan_devnet_u64 PROPERTIES ENVIRONMENT "${environment}"
                     FAIL_REGULAR_EXPRESSION "VUID-;SYNC-HAZARD;UNASSIGNED-" TIMEOUT 300)
