# Hosts reach the plugin only through quarry.h and uv_dlopen: nothing here links to it.
add_library(quarry_host STATIC loader/loader.cpp loader/meter.cpp loader/miner.cpp
            devnet/chain.cpp devnet/devnet.cpp devnet/event_loop.cpp devnet/node.cpp)
target_link_libraries(quarry_host PUBLIC quarry_config quarry_hash PkgConfig::libuv Threads::Threads
                      PRIVATE OpenSSL::Crypto ${CMAKE_DL_LIBS})

add_library(quarry_subcommands STATIC
            command/bench_command.cpp command/check_commands.cpp command/console.cpp command/devnet_command.cpp
            command/http_client.cpp command/session.cpp command/status_command.cpp command/tool_commands.cpp
            command/trial.cpp)
target_link_libraries(quarry_subcommands PUBLIC quarry_host)

add_executable(quarry_command command/main.cpp)
set_target_properties(quarry_command PROPERTIES OUTPUT_NAME quarry)
target_link_libraries(quarry_command PRIVATE quarry_subcommands)

# These small files spend most of their build time on the same few standard headers.
set_target_properties(quarry_host quarry_subcommands PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# CLI11 takes long to optimise, and runs once.
target_compile_options(quarry_command PRIVATE -O0)
