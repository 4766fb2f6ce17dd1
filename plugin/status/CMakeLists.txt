add_library(quarry_status STATIC figures.cpp histogram.cpp json.cpp log_line.cpp metrics.cpp rate_history.cpp)
target_link_libraries(quarry_status PUBLIC quarry_config quarry_journal)
