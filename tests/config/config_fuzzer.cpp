// Any bytes give either one printable line of refusal, or settings that survive being written out and read again.
#include <algorithm>
#include <cstdlib>

#include "config/settings.hpp"

namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // What follows a form feed, if there is one, stands for a host's overrides.
  const std::size_t split = bytes.find('\f');
  const std::string_view overrides = split == std::string_view::npos ? "" : bytes.substr(split + 1);
  quarry::Settings settings;
  try {
    settings = quarry::parse_settings(bytes.substr(0, split), "/chain/node.json", overrides);
  } catch (const quarry::ConfigError& error) {
    const std::string_view message = error.what();
    require(message.size() < 1024 && std::ranges::none_of(message, [](unsigned char c) { return c < ' '; }));
    return 0;
  }
  require(quarry::parse_settings(to_json(settings), "/elsewhere/node.json") == settings);
  return 0;
}
