#include "plugin/mining/lines.hpp"

#include <openssl/rand.h>

#include <utility>

namespace quarry {

SealPrefix random_prefix() {
  SealPrefix prefix{};
  if (RAND_bytes(prefix.data(), static_cast<int>(prefix.size())) != 1) {
    throw std::runtime_error("OpenSSL gave no random bytes");
  }
  return prefix;
}

Batch LineCursor::next(const PreHash& pre_hash, u32 count) {
  if (!line_ || pre_hash != pre_hash_ || count > kLineLength - used_) {
    line_.emplace(pre_hash, random_prefix());
    pre_hash_ = pre_hash;
    used_ = 0;
  }
  return {*line_, std::exchange(used_, used_ + count), count};
}

}  // namespace quarry
