add_executable(journal_writer journal_writer.cpp)
set_target_properties(journal_writer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(journal_writer PRIVATE quarry_journal)

quarry_test(status SOURCES http_test.cpp journal_test.cpp status_test.cpp LIBRARIES quarry_http)
target_compile_definitions(status_tests PRIVATE QUARRY_JOURNAL_WRITER="$<TARGET_FILE:journal_writer>")
add_dependencies(status_tests journal_writer)

quarry_fuzz(journal SOURCES journal_fuzzer.cpp LIBRARIES quarry_journal CORPUS journals DICTIONARY journal.dict RUNS 3000)

# A browser and a Prometheus watch a devnet that mines on a stand-in card.
if(TARGET quarry_stand_in_nvidia)
  add_library(odd_card MODULE odd_card.cpp)
  set_target_properties(odd_card PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(odd_card PRIVATE quarry_stand_in_nvidia)

  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  foreach(name page prometheus)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py
             $<TARGET_FILE:quarry_command> $<TARGET_FILE:odd_card> ${CMAKE_CURRENT_BINARY_DIR})
    set_tests_properties(${name} PROPERTIES LABELS e2e SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
else()
  foreach(name page prometheus)
    add_test(NAME ${name} COMMAND sh -c "echo 'skipped: needs the CUDA engine, for a stand-in card'; exit 77")
    set_tests_properties(${name} PROPERTIES LABELS e2e SKIP_RETURN_CODE 77)
  endforeach()
endif()
