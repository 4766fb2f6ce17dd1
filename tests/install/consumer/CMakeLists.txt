# A project of its own, which knows Quarry only as an installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(quarry 0.1 REQUIRED)

add_executable(opening_host ../host.c)
target_link_libraries(opening_host PRIVATE quarry::header ${CMAKE_DL_LIBS})

# Linking loads the plugin, so this one finds it by its SONAME alone.
add_executable(linked_host ../host.c)
target_link_options(linked_host PRIVATE LINKER:--no-as-needed)
target_link_libraries(linked_host PRIVATE quarry::quarry ${CMAKE_DL_LIBS})
