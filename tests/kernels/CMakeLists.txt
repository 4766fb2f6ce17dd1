quarry_test(hash SOURCES hash_test.cpp LIBRARIES quarry_hash)
