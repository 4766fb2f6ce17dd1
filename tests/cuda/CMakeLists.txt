# As a build without the Toolkit has it, whatever this build has.
quarry_test(cuda_absent SOURCES absent_test.cpp ${PROJECT_SOURCE_DIR}/plugin/engines/cuda/absent.cpp LIBRARIES quarry_hash)

if(NOT QUARRY_HAS_CUDA)
  return()
endif()

# search_test.cpp runs twice: over the stand-in driver, and on the cards of this machine.
add_library(cuda_search_test OBJECT search_test.cpp)
target_compile_options(cuda_search_test PRIVATE -O0)
target_link_libraries(cuda_search_test PUBLIC quarry_test_main quarry_engine_cuda quarry_cuda_headers)
quarry_use_precompiled(test_headers cuda_search_test)

quarry_test(cuda SOURCES engine_test.cpp LIBRARIES cuda_search_test quarry_cuda_kernels quarry_stand_in_nvidia)

# No sanitizer sees into machine code, and real drivers map memory where the sanitizers keep their own.
if(QUARRY_SANITIZE)
  return()
endif()

add_subdirectory(sass)
quarry_test(cuda_machine_code SOURCES machine_code_test.cpp LIBRARIES quarry_sass quarry_cuda_kernels)
cmake_path(IS_PREFIX QUARRY_TOOLCHAIN ${QUARRY_NVCC} NORMALIZE set_up_nvcc)
target_compile_definitions(cuda_machine_code_tests PRIVATE QUARRY_SET_UP_NVCC=$<BOOL:${set_up_nvcc}>)
set_tests_properties(cuda_machine_code PROPERTIES
                     ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${QUARRY_TOOLCHAIN}/bin;PATH=path_list_prepend:${QUARRY_CUDA_BIN}")

quarry_test(cuda_gpu SOURCES gpu_test.cpp real_cards.cpp LIBRARIES cuda_search_test quarry_sensors)
quarry_test(cuda_trap SOURCES trap_test.cpp real_cards.cpp LIBRARIES quarry_system quarry_cuda_headers)
target_link_options(cuda_trap_tests PRIVATE LINKER:--wrap=dlsym)
set_tests_properties(cuda_gpu cuda_trap PROPERTIES LABELS gpu RUN_SERIAL ON)
