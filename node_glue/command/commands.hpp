// The subcommands of `quarry`. Each writes its answer to stdout, and returns its exit code or throws.
#pragma once

#include "node_glue/command/session.hpp"
#include "node_glue/devnet/devnet.hpp"

namespace quarry::command {

enum class ExitCode { kDone = 0, kFailed = 1, kBadUsage = 2 };

using devnet::Seconds;

struct BenchOptions {
  std::vector<std::string> kernels;  ///< Ids or "all". Empty: whatever the plugin would mine with.
  Seconds time{5};                   ///< For each kernel, over all its rounds.
  Seconds warm_up{0.3};
  std::optional<u64> rounds;
  std::optional<Seconds> template_every;
  bool force = false;
};

/// With no limit in `options` and without `forever`, mines a few blocks.
ExitCode run_devnet(const Flags& flags, devnet::Options options, bool forever);
ExitCode run_bench(const Flags& flags, const BenchOptions& options);
ExitCode run_devices(const Flags& flags);
ExitCode run_parity(const Flags& flags, u64 count);
ExitCode run_tune(const Flags& flags);
/// With an empty address, asks where the config says that the miner listens.
ExitCode run_status(const Flags& flags, const std::string& address);
ExitCode run_verify(std::string_view pre_hash, std::string_view seal, std::string_view difficulty);
ExitCode run_check_config(const std::filesystem::path& file);

}  // namespace quarry::command
