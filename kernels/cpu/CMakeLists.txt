add_library(quarry_cpu_kernels STATIC avx2.cpp avx512.cpp catalog.cpp scalar.cpp)
target_link_libraries(quarry_cpu_kernels PUBLIC quarry_hash)
# Optimised in every build: most tests mine with these.
target_compile_options(quarry_cpu_kernels PRIVATE -O2)
set_source_files_properties(avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
set_source_files_properties(avx512.cpp PROPERTIES COMPILE_OPTIONS -mavx512f)
# They are arithmetic on fixed arrays, which a sanitizer slows many times over. tests/cpu runs them instrumented.
set_property(SOURCE avx2.cpp avx512.cpp scalar.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
