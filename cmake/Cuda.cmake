# Finds nvcc 13 and its headers, and sets QUARRY_HAS_CUDA. Nothing links to the Toolkit: the kernels are embedded as a
# fatbin and the driver is opened at run time, so CMake's own CUDA language support is not needed.
option(QUARRY_CUDA "Build the CUDA engine if a CUDA 13 Toolkit is found" ON)
set(QUARRY_NVCC "" CACHE FILEPATH "The nvcc to use; empty to look for one")
# Where scripts/setup puts what it brings of the Toolkit.
set(QUARRY_TOOLCHAIN ${PROJECT_SOURCE_DIR}/.toolchain/nvidia/cu13)

set(QUARRY_HAS_CUDA OFF)
if(QUARRY_CUDA AND NOT EXISTS "${QUARRY_NVCC}")
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/cmake/find-nvcc OUTPUT_VARIABLE nvcc OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(CACHE QUARRY_NVCC PROPERTY VALUE "${nvcc}")
endif()
if(QUARRY_CUDA AND QUARRY_NVCC)
  file(REAL_PATH ${QUARRY_NVCC} nvcc)
  cmake_path(GET nvcc PARENT_PATH QUARRY_CUDA_BIN)
  find_path(QUARRY_CUDA_INCLUDE cuda.h HINTS ${QUARRY_CUDA_BIN}/../include
            ${QUARRY_CUDA_BIN}/../targets/x86_64-linux/include REQUIRED)
  add_library(quarry_cuda_headers INTERFACE)
  target_include_directories(quarry_cuda_headers SYSTEM INTERFACE ${QUARRY_CUDA_INCLUDE})
  set(QUARRY_HAS_CUDA ON)
  message(STATUS "Building the CUDA engine with ${QUARRY_NVCC}")
else()
  message(STATUS "Building without the CUDA engine")
endif()
