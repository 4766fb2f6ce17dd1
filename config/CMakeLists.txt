add_library(quarry_config STATIC identity.cpp json.cpp schema.cpp settings.cpp source.cpp spelling.cpp)
target_link_libraries(quarry_config PUBLIC fmt::fmt)
quarry_embed(quarry_config config_schema node.schema.json)
set_target_properties(quarry_config PROPERTIES UNITY_BUILD ON)
