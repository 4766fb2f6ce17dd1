// The embedded shaders: search.comp, compiled to SPIR-V with each form of word.glsl.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

namespace quarry::embedded {
std::span<const std::byte> search_u32();
std::span<const std::byte> search_u64();
}  // namespace quarry::embedded

namespace quarry::vulkan {

struct Shader {
  std::string_view id;  ///< As users name it.
  bool needs_int64;     ///< The optional feature shaderInt64.
  std::span<const std::byte> (*spirv)();
};

/// The likeliest winner first.
inline constexpr std::array kShaders = {Shader{"vulkan-u64", true, embedded::search_u64},
                                        Shader{"vulkan-u32", false, embedded::search_u32}};

}  // namespace quarry::vulkan
