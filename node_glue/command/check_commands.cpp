// `quarry verify` and `check-config`, which need no plugin.
#include <fmt/core.h>

#include "config/spelling.hpp"
#include "kernels/hex.hpp"
#include "node_glue/command/commands.hpp"
#include "node_glue/command/console.hpp"

namespace quarry::command {
namespace {

template <class Parse>
auto read_argument(std::string_view name, std::string_view text, Parse parse) {
  try {
    return parse(config::trim(text));
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace

ExitCode run_verify(std::string_view pre_hash_text, std::string_view seal_text, std::string_view difficulty_text) {
  const PreHash pre_hash = read_argument("PRE_HASH", pre_hash_text, from_hex<PreHash>);
  const Seal seal = read_argument("SEAL", seal_text, from_hex<Seal>);
  // No seal meets a difficulty of 0, which makes that an answer and not a mistake.
  const auto difficulty = read_argument("DIFFICULTY", difficulty_text, [](std::string_view text) {
    const bool zero = !text.empty() && text.find_first_not_of('0') == text.npos;
    return zero ? std::nullopt : std::optional(Difficulty::from_decimal(text));
  });

  const Hash hash = pow_hash(pre_hash, seal);
  print(to_hex(hash));
  if (difficulty && wins(seal, hash, difficulty->target())) return ExitCode::kDone;
  if (!difficulty) {
    note("refused: the chain takes no seal at difficulty 0");
  } else if (seal == Seal{}) {
    note("refused: the chain never takes a seal of all zeros");
  } else {
    note("refused: the hash is not under the target\n" + to_hex(difficulty->target()));
  }
  return ExitCode::kFailed;
}

ExitCode run_check_config(const std::filesystem::path& file) {
  if (file.empty()) throw UsageError("name a config file, or set QUARRY_CONFIG");
  const Settings settings = load_settings(file);
  print(to_json(settings));
  if (!settings.enabled) note("note: mining.enabled is not true, so the plugin would load and stay idle");
  return ExitCode::kDone;
}

}  // namespace quarry::command
