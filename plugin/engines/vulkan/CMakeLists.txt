# Only the headers: the loader is opened at run time.
find_path(QUARRY_VULKAN_INCLUDE vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include REQUIRED)
add_library(quarry_vulkan_headers INTERFACE)
target_include_directories(quarry_vulkan_headers SYSTEM INTERFACE ${QUARRY_VULKAN_INCLUDE})

add_library(quarry_engine_vulkan STATIC adapter.cpp context.cpp driver.cpp engine.cpp runner.cpp)
target_link_libraries(quarry_engine_vulkan PUBLIC quarry_config quarry_hash
                      PRIVATE quarry_vulkan_headers quarry_vulkan_kernels ${CMAKE_DL_LIBS})
