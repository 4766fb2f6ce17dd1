// The listening socket.
#pragma once

#include <string>

#include "config/settings.hpp"
#include "plugin/support/descriptor.hpp"

namespace quarry {

class Listener {
 public:
  /// Throws std::runtime_error with the address, the cause and the likely fix.
  explicit Listener(const HttpSettings& settings);

  int descriptor() const { return socket_.get(); }
  const std::string& address() const { return address_; }
  /// The next connection that is waiting, if any. Neither this call nor the new socket blocks.
  Descriptor accept() const;

 private:
  Descriptor socket_;
  std::string address_;
};

}  // namespace quarry
