quarry_test(kernels SOURCES cuda_arithmetic_test.cpp hash_test.cpp LIBRARIES quarry_cuda_kernels)
