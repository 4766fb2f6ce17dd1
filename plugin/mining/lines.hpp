// Hands out nonces that nobody else is searching.
#pragma once

#include <optional>

#include "plugin/engines/engine.hpp"

namespace quarry {

/// From OpenSSL's generator. Throws std::runtime_error if that fails.
SealPrefix random_prefix();

/// Every line has a fresh 256-bit random prefix, so no two workers, runs or nodes repeat work.
class LineCursor {
 public:
  /// The next `count` nonces, which are at most kLineLength. Lines cost microseconds, so the end of one that is too
  /// short is left unsearched. The threshold and epoch are the caller's to set.
  Batch next(const PreHash& pre_hash, u32 count);

 private:
  PreHash pre_hash_{};
  std::optional<NonceLine> line_;
  u32 used_ = 0;
};

}  // namespace quarry
