# The stand-in drivers bear the real ones' names, in a folder of their own.
set(folder ${PROJECT_BINARY_DIR}/tests/nvidia)
find_path(QUARRY_NVML_INCLUDE nvml.h HINTS ${QUARRY_CUDA_INCLUDE} ${QUARRY_TOOLCHAIN}/include REQUIRED)

add_library(stand_in_cuda SHARED cuda.cpp kernel.cpp machine.cpp)
target_link_libraries(stand_in_cuda PRIVATE quarry_cuda_headers quarry_hash Threads::Threads)
set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
set_source_files_properties(kernel.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")

add_library(stand_in_nvml SHARED nvml.cpp)
target_include_directories(stand_in_nvml SYSTEM PRIVATE ${QUARRY_NVML_INCLUDE})
target_link_libraries(stand_in_nvml PRIVATE stand_in_cuda quarry_config)
# The sensors declare NVML's C interface for themselves, with int for its enums. Like the real library, this one must
# not carry its C++ types for UBSan to compare.
target_compile_options(stand_in_nvml PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})

add_library(quarry_stand_in_nvidia INTERFACE)
# A test calls nothing in NVML's stand-in, and must load it all the same.
target_link_options(quarry_stand_in_nvidia INTERFACE LINKER:--no-as-needed)
target_link_libraries(quarry_stand_in_nvidia INTERFACE stand_in_cuda stand_in_nvml)
target_compile_definitions(quarry_stand_in_nvidia INTERFACE QUARRY_STAND_IN_NVIDIA_DIR="${folder}")
