# quarry_embed(TARGET NAME FILE) puts FILE's bytes into TARGET, aligned to 64, behind a function that the target declares:
#   namespace quarry::embedded { std::span<const std::byte> NAME(); }
function(quarry_embed target name file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <cstddef>
#include <span>

asm(".pushsection .rodata\n.balign 64\n"
    "quarry_@name@_begin:\n.incbin \"@file@\"\nquarry_@name@_end:\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const std::byte quarry_@name@_begin[], quarry_@name@_end[];

namespace quarry::embedded {
std::span<const std::byte> @name@() { return {quarry_@name@_begin, quarry_@name@_end}; }
}
]])
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
  target_sources(${target} PRIVATE ${source})
endfunction()
