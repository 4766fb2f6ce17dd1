add_library(quarry_journal STATIC block.cpp entry.cpp file.cpp journal.cpp ledger.cpp wall_time.cpp)
target_link_libraries(quarry_journal PUBLIC quarry_hash Threads::Threads)
