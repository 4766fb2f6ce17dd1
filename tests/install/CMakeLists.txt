# What users install is never sanitized.
if(QUARRY_SANITIZE)
  return()
endif()

foreach(name IN ITEMS prefix package)
  add_test(NAME install_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
  # Both write the build folder's install manifest.
  set_tests_properties(install_${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 RESOURCE_LOCK install_manifest)
endforeach()
