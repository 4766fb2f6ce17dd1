quarry_test(kernels SOURCES cuda_arithmetic_test.cpp hash_test.cpp LIBRARIES quarry_cuda_kernels)

add_executable(bare_kernels bare_kernels.cpp)
set_target_properties(bare_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(bare_kernels PRIVATE quarry_engine_cuda)
