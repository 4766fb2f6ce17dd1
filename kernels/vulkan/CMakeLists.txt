find_program(QUARRY_GLSLANG NAMES glslang glslangValidator HINTS ENV VULKAN_SDK PATH_SUFFIXES bin REQUIRED)

add_executable(write_shader_constants write_constants.cpp)
set_target_properties(write_shader_constants PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT constants.glsl COMMAND write_shader_constants constants.glsl DEPENDS write_shader_constants)
add_custom_target(quarry_shader_constants DEPENDS constants.glsl)

# quarry_shader(TARGET NAME) compiles NAME.comp with each form of word.glsl, and embeds it as NAME_u32 and NAME_u64.
function(quarry_shader target name)
  set(includes ${PROJECT_SOURCE_DIR}/kernels/vulkan)
  set(generated ${PROJECT_BINARY_DIR}/kernels/vulkan)
  foreach(bits 32 64)
    set(spirv ${CMAKE_CURRENT_BINARY_DIR}/${name}_u${bits}.spv)
    add_custom_command(
      OUTPUT ${spirv}
      COMMAND ${QUARRY_GLSLANG} --quiet --target-env vulkan1.1 -DQUARRY_INT64=$<EQUAL:${bits},64> -I${includes}
              -I${generated} -o ${spirv} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.comp
      DEPENDS ${name}.comp ${includes}/field.glsl ${includes}/field_u${bits}.glsl ${includes}/launch.glsl ${includes}/word.glsl
              quarry_shader_constants ${generated}/constants.glsl
      VERBATIM)
    quarry_embed(${target} ${name}_u${bits} ${spirv})
  endforeach()
endfunction()

add_library(quarry_vulkan_kernels STATIC)
quarry_shader(quarry_vulkan_kernels search)
