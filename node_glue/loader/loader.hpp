// Finds libquarry.so and loads it, as a node does.
#pragma once

#include <quarry.h>

#include <filesystem>
#include <stdexcept>

#include "config/settings.hpp"

namespace quarry::host {

/// A loaded library. It is never unloaded, so copies stay valid for the life of the process.
struct Plugin {
  std::filesystem::path path;
  const quarry_api* api = nullptr;
};

/// The text gives the library's absolute path, the cause and what to do.
class LoadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Loads settings.plugin, or else the first library found in ../lib from `program` or on the system's library path.
/// One that is found and unfit is an error: the search does not go on. With settings.plugin_sha256, no code of a
/// library runs unless its file matches. Throws LoadError.
Plugin load_plugin(const Settings& settings, const std::filesystem::path& program = "/proc/self/exe");

}  // namespace quarry::host
