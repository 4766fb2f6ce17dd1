quarry_test(cpu SOURCES cpu_test.cpp LIBRARIES quarry_engine_cpu quarry_cpu_kernels Threads::Threads)
target_link_options(cpu_tests PRIVATE LINKER:--wrap=sched_yield)
foreach(set scalar avx2 avx512)
  add_library(cpu_lanes_${set} OBJECT lanes.cpp)
  target_compile_definitions(cpu_lanes_${set} PRIVATE QUARRY_LANES_${set} QUARRY_EVALUATE=evaluate_${set})
  target_link_libraries(cpu_tests PRIVATE cpu_lanes_${set})
endforeach()
target_compile_options(cpu_lanes_avx2 PRIVATE -mavx2)
target_compile_options(cpu_lanes_avx512 PRIVATE -mavx512f)

add_test(NAME cpu_shared_code COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DARCHIVE=$<TARGET_FILE:quarry_cpu_kernels> -P
         ${CMAKE_CURRENT_SOURCE_DIR}/shared_code.cmake)

# An emulator cannot map a sanitizer's shadow memory.
if(QUARRY_SANITIZE)
  return()
endif()
find_program(QUARRY_QEMU qemu-x86_64 REQUIRED)
add_test(NAME cpu_baseline COMMAND ${QUARRY_QEMU} -cpu qemu64 $<TARGET_FILE:cpu_tests> [emulated])
set_tests_properties(cpu_baseline PROPERTIES ENVIRONMENT QUARRY_EXPECTED_KERNELS=cpu-scalar)
add_test(NAME cpu_baseline_devnet COMMAND ${QUARRY_QEMU} -cpu qemu64 $<TARGET_FILE:quarry_command> devnet --engine cpu
         --threads 1 --blocks 2 --difficulty 500)
set_tests_properties(cpu_baseline_devnet PROPERTIES TIMEOUT 300)
