# The stand-in bears the real loader's name, in a folder of its own.
set(folder ${PROJECT_BINARY_DIR}/tests/vulkan/loader)
add_library(stand_in_vulkan SHARED device.cpp machine.cpp)
target_compile_options(stand_in_vulkan PRIVATE -O0)
target_link_libraries(stand_in_vulkan PRIVATE quarry_cpu_kernels quarry_vulkan_headers Threads::Threads)
set_target_properties(stand_in_vulkan PROPERTIES OUTPUT_NAME vulkan SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})

add_library(quarry_stand_in_vulkan INTERFACE)
target_link_options(quarry_stand_in_vulkan INTERFACE LINKER:--no-as-needed)
target_link_libraries(quarry_stand_in_vulkan INTERFACE stand_in_vulkan)
target_compile_definitions(quarry_stand_in_vulkan INTERFACE QUARRY_STAND_IN_VULKAN_DIR="${folder}")
