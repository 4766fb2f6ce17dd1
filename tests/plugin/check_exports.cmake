# cmake -DNM=... -DREADELF=... -DLIBRARY=... -P check_exports.cmake
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES "^[0-9a-f]+ T quarry_get_api\n$")
  message(FATAL_ERROR "the library must export quarry_get_api alone, and exports:\n${symbols}")
endif()

execute_process(COMMAND ${READELF} --dynamic ${LIBRARY} OUTPUT_VARIABLE dynamic COMMAND_ERROR_IS_FATAL ANY)
if(NOT dynamic MATCHES "NODELETE" OR NOT dynamic MATCHES "\\[libquarry.so.1\\]" OR dynamic MATCHES "cuda|nvidia|vulkan")
  message(FATAL_ERROR "the library must be libquarry.so.1, never unload, and need no GPU library:\n${dynamic}")
endif()
