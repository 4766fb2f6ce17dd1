// The kernels in the embedded fatbin, and what a host must know to launch each.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/field.hpp"

namespace quarry::embedded {
/// For cuModuleLoadData. Only in builds that have the CUDA engine.
std::span<const std::byte> cuda_fatbin();
}  // namespace quarry::embedded

namespace quarry::cuda {

/// One entry point. It takes a Launch, and any number of blocks of exactly `threads` threads, each hashing one nonce at
/// a time.
struct Kernel {
  std::string_view id;     ///< As users name it.
  std::string_view shape;  ///< Tells apart the entry points of one id.
  const char* symbol;
  u32 threads;
  u32 shared_bytes;  ///< Dynamic shared memory for a block. May be over 48 KiB.
  /// Builds the constants that Launch::table points to; null for a kernel that needs none.
  std::vector<std::byte> (*table)();
};

/// The entry points that a card can run, the likeliest winner first. `architecture` is 90 for sm_90.
/// Empty for a card that is too old.
std::vector<Kernel> kernels_for(int architecture);

}  // namespace quarry::cuda
