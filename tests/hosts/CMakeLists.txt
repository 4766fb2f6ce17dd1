set(stand_ins ${CMAKE_CURRENT_BINARY_DIR}/stand_ins)

# stand_in_plugin(NAME [DEFINITIONS...]) builds stand_ins/NAME.so.
function(stand_in_plugin name)
  add_library(stand_in_${name} SHARED stand_in_plugin.c)
  target_compile_definitions(stand_in_${name} PRIVATE ${ARGN})
  set_target_properties(stand_in_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${stand_ins}
                        C_VISIBILITY_PRESET default SKIP_BUILD_RPATH ON)
  add_dependencies(hosts_tests stand_in_${name})
endfunction()

quarry_test(hosts SOURCES hosts_test.cpp LIBRARIES quarry_subcommands)
target_compile_definitions(hosts_tests PRIVATE QUARRY_STAND_INS="${stand_ins}")
set_target_properties(hosts_tests PROPERTIES UNITY_BUILD ON)
if(TARGET quarry_stand_in_nvidia)
  target_sources(hosts_tests PRIVATE card_test.cpp)
  target_link_libraries(hosts_tests PRIVATE quarry_stand_in_nvidia)
  target_compile_definitions(hosts_tests PRIVATE QUARRY_PLUGIN="$<TARGET_FILE:quarry>")
  add_dependencies(hosts_tests quarry)
endif()

stand_in_plugin(plugin)
stand_in_plugin(other_abi ABI_VERSION=2)
stand_in_plugin(short_table TABLE_SIZE=16)
stand_in_plugin(no_symbol quarry_get_api=another_name)
# It needs no_symbol.so, and has no run path to find it by.
stand_in_plugin(dependent)
target_link_libraries(stand_in_dependent PRIVATE -Wl,--no-as-needed stand_in_no_symbol)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME command COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_command.py
         $<TARGET_FILE:quarry_command> $<TARGET_FILE:stand_in_plugin>)
set_tests_properties(command PROPERTIES TIMEOUT 600)
