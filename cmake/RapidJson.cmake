# RapidJSON 1.1.0, as Debian 12 and Ubuntu ship it, has an assignment operator that cannot compile. Nothing calls it, but
# Clang 19 and GCC 14 refuse it unseen. Upstream has since removed it, and so does a copy in the build folder.
find_path(QUARRY_RAPIDJSON_INCLUDE rapidjson/document.h REQUIRED)

set(broken_operator "GenericStringRef& operator=(const GenericStringRef& rhs) { s = rhs.s; length = rhs.length; }")
set(mended ${PROJECT_BINARY_DIR}/mended)
file(READ ${QUARRY_RAPIDJSON_INCLUDE}/rapidjson/document.h document)
string(REPLACE "${broken_operator}" "" mended_document "${document}")
if(mended_document STREQUAL document)
  include_directories(SYSTEM ${QUARRY_RAPIDJSON_INCLUDE})
else()
  file(COPY ${QUARRY_RAPIDJSON_INCLUDE}/rapidjson DESTINATION ${mended} PATTERN document.h EXCLUDE)
  file(CONFIGURE OUTPUT ${mended}/rapidjson/document.h CONTENT "@mended_document@" @ONLY)
  include_directories(SYSTEM ${mended})
endif()
