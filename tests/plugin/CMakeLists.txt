add_library(quarry_fakes STATIC fake_machine.cpp host.cpp)
target_compile_options(quarry_fakes PRIVATE -O0)
target_link_libraries(quarry_fakes PUBLIC quarry_core)

add_executable(plugin_soak soak/for_real.cpp soak/in_cycles.cpp soak/main.cpp soak/with_faults.cpp)
target_compile_options(plugin_soak PRIVATE -O0)
target_link_libraries(plugin_soak PRIVATE quarry_fakes quarry_system)
set_target_properties(plugin_soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
quarry_use_precompiled(standard_headers quarry_fakes plugin_soak)
add_test(NAME plugin_soak COMMAND plugin_soak --templates 2000)
add_test(NAME plugin_cycles COMMAND plugin_soak --cycles 10 [[{"engine": "cpu"}]])
set_tests_properties(plugin_soak plugin_cycles PROPERTIES TIMEOUT 600)

quarry_test(plugin SOURCES abi_test.cpp faults_test.cpp mining_test.cpp parts_test.cpp selection_test.cpp
                           thermostat_test.cpp
                   LIBRARIES quarry_fakes)
# A sanitizer makes each cycle ten times as dear, and itself sees the smallest leak.
if(QUARRY_SANITIZE)
  target_compile_definitions(plugin_tests PRIVATE QUARRY_GUEST_CYCLES=50)
else()
  target_compile_definitions(plugin_tests PRIVATE QUARRY_GUEST_CYCLES=1000)
endif()
set_target_properties(plugin_soak plugin_tests PROPERTIES UNITY_BUILD ON)
quarry_fuzz(abi SOURCES abi_fuzzer.cpp LIBRARIES quarry_fakes RUNS 300)

if(QUARRY_HAS_CUDA)
  quarry_test(plugin_library SOURCES library_test.cpp LIBRARIES quarry_fakes quarry_stand_in_nvidia quarry_stand_in_vulkan)
  target_compile_definitions(plugin_library_tests PRIVATE QUARRY_LIBRARY="$<TARGET_FILE:quarry>")
  add_dependencies(plugin_library_tests quarry)
endif()

add_test(NAME plugin_exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DREADELF=${CMAKE_READELF}
                                     -DLIBRARY=$<TARGET_FILE:quarry> -P ${CMAKE_CURRENT_SOURCE_DIR}/check_exports.cmake)

# A sanitizer's shadow memory does not fit in the emulator.
if(NOT QUARRY_SANITIZE)
  add_test(NAME plugin_baseline_cpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/baseline_cpu.sh $<TARGET_FILE:quarry_command>)
  set_tests_properties(plugin_baseline_cpu PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
