quarry_test(config SOURCES config_test.cpp LIBRARIES quarry_config)
quarry_fuzz(config SOURCES config_fuzzer.cpp LIBRARIES quarry_config CORPUS ${CMAKE_CURRENT_SOURCE_DIR}/cases)
