#include "node_glue/loader/miner.hpp"

#include <algorithm>
#include <exception>

namespace quarry::host {
namespace {

/// Calls a function of the table, whose last argument is the place for an error. False if a buffer was too small.
template <class Function, class... Arguments>
bool call(Function function, Arguments... arguments) {
  std::array<char, 4096> text{};
  quarry_error error{.size = sizeof error, .capacity = text.size(), .text = text.data()};
  const quarry_result result = function(arguments..., &error);
  if (result == QUARRY_OK || result == QUARRY_ERROR_BUFFER) return result == QUARRY_OK;
  if (result == QUARRY_ERROR_CONFIG) throw ConfigError(text.data());
  if (result == QUARRY_ERROR_DEVICE) throw DeviceError(text.data());
  throw std::runtime_error(text.data());
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

quarry_options to_abi(const MinerOptions& options, void* user) {
  return {.size = sizeof(quarry_options),
          .abi_version = QUARRY_ABI_VERSION,
          .config_path = or_null(options.config.native()),
          .overrides = or_null(options.overrides),
          .data_dir = or_null(options.data_dir.native()),
          .user = user};
}

}  // namespace

Miner::Miner(const Plugin& plugin, MinerOptions options, std::function<void(Found)> on_seal)
    : api_(*plugin.api), options_(std::move(options)), on_seal_(std::move(on_seal)) {
  quarry_options abi = to_abi(options_, this);
  abi.on_log = [](void* self, u32 level, const char* line) noexcept {
    static_cast<Miner*>(self)->options_.on_log(LogLevel{level}, line);
  };
  abi.on_seal = [](void* self, const quarry_seal* seal) noexcept {
    Found found{.template_id = seal->template_id, .engine = seal->engine};
    std::ranges::copy(seal->seal, found.seal.begin());
    static_cast<Miner*>(self)->on_seal_(std::move(found));
  };
  call(api_.create, &abi, &miner_);
}

Miner::~Miner() { api_.destroy(miner_, nullptr); }

void Miner::set_template(const Template& block) {
  quarry_template abi{.size = sizeof abi, .id = block.id, .height = block.height};
  std::ranges::copy(block.pre_hash, abi.pre_hash);
  std::ranges::copy(block.difficulty.big_endian(), abi.difficulty);
  call(api_.set_template, miner_, &abi);
}

void Miner::pause(Pause reason) { call(api_.pause, miner_, static_cast<u32>(reason)); }

void Miner::report(const Outcome& outcome) {
  quarry_outcome abi{.size = sizeof abi, .fate = static_cast<u32>(outcome.fate), .height = outcome.height};
  std::ranges::copy(outcome.seal, abi.seal);
  std::ranges::copy(outcome.block_hash, abi.block_hash);
  call(api_.report, miner_, &abi);
}

Json Miner::status() const {
  // The status may grow between two calls, so ask for more than was needed.
  for (std::size_t needed = 8192;;) {
    std::string text(2 * needed, '\0');
    if (call(api_.status, miner_, text.data(), text.size(), &needed)) return Json::parse({text.data(), needed - 1});
  }
}

Json run_tool(const Plugin& plugin, const MinerOptions& options, const Json& request,
              const std::function<void(const Json&)>& on_progress) {
  struct Run {
    const MinerOptions& options;
    const std::function<void(const Json&)>& on_progress;
    Json result;
    std::exception_ptr failure;
  } run{options, on_progress};

  quarry_options abi = to_abi(options, &run);
  abi.on_log = [](void* user, u32 level, const char* line) noexcept {
    static_cast<Run*>(user)->options.on_log(LogLevel{level}, line);
  };
  const auto on_output = [](void* user, const char* text) noexcept -> int32_t {
    Run& self = *static_cast<Run*>(user);
    try {
      const Json output = Json::parse(text);
      if (output["event"].text() == "result") self.result = output;
      if (output["event"].text() == "progress") self.on_progress(output);
    } catch (...) {
      self.failure = std::current_exception();
    }
    return self.failure ? 1 : 0;
  };
  call(plugin.api->run_tool, &abi, request.dump().c_str(), on_output);
  if (run.failure) std::rethrow_exception(run.failure);
  return run.result;
}

}  // namespace quarry::host
