add_library(quarry_config STATIC identity.cpp)
target_link_libraries(quarry_config PUBLIC fmt::fmt)
