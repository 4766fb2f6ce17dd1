// From the flags that the subcommands share to a loaded plugin and the options to start it with.
#pragma once

#include "node_glue/loader/miner.hpp"

namespace quarry::command {

using config::Json;

/// A command line that is refused.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// As they were typed, so that the config reader judges them as it does the file. Empty where not given.
struct Flags {
  std::string config, data_dir;
  std::string engine, kernel, threads, batch_nonces, listen;
  std::vector<std::string> devices;
  bool no_pipelining = false;
  bool json = false;
  bool verbose = false;
};

/// The `mining` keys by which the flags win over `file`. Throws UsageError, naming the flag, for a bad value.
Json overrides_for(const Flags& flags, const Settings& file);

struct Session {
  /// `fixed` holds the keys that the subcommand itself sets. Log lines beyond `level` are dropped unless flags.verbose.
  /// Throws UsageError, ConfigError and LoadError.
  Session(const Flags& flags, const Json& fixed, host::LogLevel level);

  Settings settings;
  host::Plugin plugin;
  host::MinerOptions options;
};

/// The folder that the user named, or else a new one that is removed with this object.
class DataFolder {
 public:
  explicit DataFolder(const std::filesystem::path& named);
  ~DataFolder();
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  bool temporary_;
};

/// From now on, SIGINT, SIGTERM and SIGHUP only make interrupted() true.
void catch_interrupts();
bool interrupted();

}  // namespace quarry::command
