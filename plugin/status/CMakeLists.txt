add_library(quarry_status STATIC histogram.cpp rate_history.cpp)
target_link_libraries(quarry_status PUBLIC quarry_config quarry_hash)
