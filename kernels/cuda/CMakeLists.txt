add_library(quarry_cuda_kernels STATIC catalog.cpp launch.cpp matrix_table.cpp)
target_link_libraries(quarry_cuda_kernels PUBLIC quarry_hash)
# The arithmetic headers compile for the host too, where "#pragma unroll" means nothing.
target_compile_options(quarry_cuda_kernels PUBLIC -Wno-unknown-pragmas)
if(NOT QUARRY_HAS_CUDA)
  return()
endif()

set(QUARRY_CUDA_ARCHITECTURES 75 80 86 89 90a 100 120 CACHE STRING "The GPU architectures to compile kernels for")
set(QUARRY_CUDA_FATBIN "" CACHE FILEPATH "Embed this fatbin, from another build of the same source, instead of compiling one")

set(fatbin ${QUARRY_CUDA_FATBIN})
if(NOT fatbin)
  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/quarry.fatbin)
  list(TRANSFORM QUARRY_CUDA_ARCHITECTURES REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0" OUTPUT_VARIABLE targets)
  # PTX for the newest of them lets a driver compile the kernels for cards that came later.
  list(GET QUARRY_CUDA_ARCHITECTURES -1 newest)
  add_custom_command(
    OUTPUT ${fatbin}
    COMMAND ${QUARRY_NVCC} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 --expt-relaxed-constexpr --threads 2
            "$<$<BOOL:${QUARRY_WERROR}>:--Werror=all-warnings>" -I${PROJECT_SOURCE_DIR} ${targets}
            -gencode=arch=compute_${newest},code=compute_${newest} -MD -MF ${fatbin}.d
            -fatbin -o ${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu
    DEPENDS kernels.cu
    DEPFILE ${fatbin}.d
    COMMENT "Compiling the CUDA kernels"
    COMMAND_EXPAND_LISTS VERBATIM)
endif()
quarry_embed(quarry_cuda_kernels cuda_fatbin ${fatbin})
