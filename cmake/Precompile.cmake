# Half of a sanitized build's time would go on reading the same library headers, so Clang reads them once. The release
# build has no precompiled header, and so still finds a missing #include.

set(quarry_precompiles FALSE)
if(QUARRY_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_BUILD_TYPE STREQUAL Debug)
  set(quarry_precompiles TRUE)
  # Programs as well as libraries: a precompiled header fits only code that is built with its own flags.
  add_compile_options(-fPIC)
endif()

# quarry_precompiled_header(NAME [HEADER...]) precompiles the dearer standard headers, fmt, and any others given.
function(quarry_precompiled_header name)
  if(quarry_precompiles)
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
    add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    target_link_libraries(${name} PRIVATE fmt::fmt)
    target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <cmath> <condition_variable> <deque> <filesystem>
                              <fstream> <functional> <map> <memory> <random> <set> <span> <thread> <variant>
                              <fmt/core.h> ${ARGN})
  endif()
endfunction()

# quarry_use_precompiled(NAME TARGET...) is for targets that are not optimised.
function(quarry_use_precompiled name)
  if(quarry_precompiles)
    foreach(target IN LISTS ARGN)
      target_precompile_headers(${target} REUSE_FROM ${name})
      target_link_libraries(${target} PRIVATE fmt::fmt)
    endforeach()
  endif()
endfunction()
