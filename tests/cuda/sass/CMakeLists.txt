add_library(quarry_sass STATIC access.cpp arithmetic.cpp collective.cpp interpreter.cpp listing.cpp)
target_compile_options(quarry_sass PRIVATE -O1)
