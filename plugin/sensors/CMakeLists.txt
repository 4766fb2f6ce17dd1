add_library(quarry_sensors STATIC hwmon.cpp nvml.cpp sensors.cpp)
target_link_libraries(quarry_sensors PUBLIC quarry_config PRIVATE ${CMAKE_DL_LIBS})
