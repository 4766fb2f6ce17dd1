add_library(quarry_hash STATIC hex.cpp nonce_line.cpp poseidon2.cpp pow.cpp)
target_link_libraries(quarry_hash PUBLIC fmt::fmt)
# Optimised in every build: the tests check millions of nonces with it.
set_source_files_properties(poseidon2.cpp PROPERTIES COMPILE_OPTIONS "-O2;$<$<BOOL:${QUARRY_FUZZ}>:-fno-sanitize=fuzzer-no-link>")

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(vulkan)
