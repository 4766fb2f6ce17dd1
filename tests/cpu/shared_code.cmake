# Fails if an object that is compiled for AVX defines a function that the linker might pick for baseline code too.
# Takes NM and ARCHIVE.
execute_process(COMMAND ${NM} --defined-only --print-file-name ${ARCHIVE} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "avx[0-9]+\\.cpp\\.o: ?[0-9a-f]+ [TW] [^\n]+" functions "${symbols}")
if(NOT functions)
  message(FATAL_ERROR "no AVX object in ${ARCHIVE}")
endif()
list(FILTER functions EXCLUDE REGEX " [^ ]*[Aa]vx")
if(functions)
  message(FATAL_ERROR "AVX code under names that baseline code shares: ${functions}")
endif()
