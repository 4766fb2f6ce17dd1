add_subdirectory(engines/cpu)
add_subdirectory(engines/cuda)
add_subdirectory(engines/vulkan)
add_subdirectory(http)
add_subdirectory(journal)
add_subdirectory(sensors)
add_subdirectory(status)

# All of the plugin but the machine that it runs on: whoever links this also defines make_environment().
add_library(quarry_core STATIC
  abi.cpp miner.cpp
  host/log.cpp
  mining/audit.cpp mining/job_board.cpp mining/lines.cpp mining/pacing.cpp mining/search.cpp mining/self_test.cpp
  mining/tuner.cpp mining/tuning_cache.cpp mining/worker.cpp
  supervisor/cpu_budget.cpp supervisor/crew.cpp supervisor/event_loop.cpp supervisor/fleet.cpp supervisor/inventory.cpp
  supervisor/plan.cpp supervisor/recovery.cpp supervisor/supervisor.cpp supervisor/thermostat.cpp
  tools/devices.cpp tools/parity.cpp tools/tools.cpp tools/tune.cpp)
target_link_libraries(quarry_core PUBLIC quarry_http OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})
# The tuning cache knows a build by its id.
target_link_options(quarry_core INTERFACE LINKER:--build-id)

# The plugin on the real machine, for libquarry.so and for tests that link it whole.
add_library(quarry_system OBJECT system.cpp)
target_link_libraries(quarry_system PUBLIC quarry_core quarry_engine_cpu quarry_engine_cuda quarry_engine_vulkan
                                           quarry_sensors)

add_library(quarry SHARED)
target_link_libraries(quarry PRIVATE quarry_system)
target_link_options(quarry PRIVATE LINKER:--undefined=quarry_get_api LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT QUARRY_SANITIZE)
  target_link_options(quarry PRIVATE LINKER:--no-undefined)
endif()
# SOVERSION is QUARRY_ABI_VERSION.
set_target_properties(quarry PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1
                                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
