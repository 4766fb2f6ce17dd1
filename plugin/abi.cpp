// The C ABI: checks what the host passes, and lets no exception out.
#include <algorithm>
#include <cstring>
#include <map>

#include "plugin/miner.hpp"
#include "plugin/status/render.hpp"
#include "plugin/supervisor/plan.hpp"
#include "plugin/support/text.hpp"
#include "plugin/tools/tools.hpp"
#include "quarry.h"

namespace quarry {
namespace {

/// No struct will grow past this, so a larger size is one that was never set.
constexpr std::size_t kLargestStruct = 4096;

struct Refusal : std::runtime_error {
  Refusal(quarry_result result, const std::string& what) : std::runtime_error(what), code(result) {}
  quarry_result code;
};

void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(what);
}

/// Copies a struct from the host, by the header's rules on sizes. All are still at the size of their first release.
template <class Struct>
Struct read_struct(const Struct* given, std::string_view name) {
  if (given == nullptr) throw std::invalid_argument(fmt::format("the {} is null", name));
  const std::size_t size = given->size;
  if (size < sizeof(Struct) || size > kLargestStruct) {
    throw std::invalid_argument(fmt::format("the {}'s size is {}, and should be {}", name, size, sizeof(Struct)));
  }
  const std::span later_fields(reinterpret_cast<const u8*>(given) + sizeof(Struct), size - sizeof(Struct));
  if (std::ranges::any_of(later_fields, [](u8 byte) { return byte != 0; })) {
    throw Refusal(QUARRY_ERROR_VERSION, fmt::format("the {} sets fields that Quarry " QUARRY_VERSION " lacks", name));
  }
  return *given;
}

template <class Bytes, std::size_t Size>
Bytes read_bytes(const u8 (&given)[Size]) {
  return {std::to_array(given)};
}

/// Cuts the text at a character's edge.
void describe(quarry_error* error, std::string_view text) noexcept {
  if (error == nullptr || error->size < sizeof *error || error->text == nullptr || error->capacity == 0) return;
  std::size_t length = 0;
  while (length < text.size()) {
    const std::size_t next = length + std::max<std::size_t>(utf8_length(text.substr(length)), 1);
    if (next >= error->capacity) break;
    length = next;
  }
  text.copy(error->text, length);
  error->text[length] = '\0';
}

quarry_result guarded(quarry_error* error, const auto& call) noexcept {
  const auto fail = [&](quarry_result code, const std::exception& cause) {
    describe(error, printable(cause.what()));
    return code;
  };
  try {
    try {
      call();
      describe(error, "");
      return QUARRY_OK;
    } catch (const Refusal& cause) {
      return fail(cause.code, cause);
    } catch (const ConfigError& cause) {
      return fail(QUARRY_ERROR_CONFIG, cause);
    } catch (const PlanError& cause) {
      return fail(QUARRY_ERROR_DEVICE, cause);
    } catch (const EngineError& cause) {
      return fail(QUARRY_ERROR_DEVICE, cause);
    } catch (const std::invalid_argument& cause) {
      return fail(QUARRY_ERROR_ARGUMENT, cause);
    } catch (const std::exception& cause) {
      return fail(QUARRY_ERROR_INTERNAL, cause);
    }
  } catch (...) {
    describe(error, "out of memory");
    return QUARRY_ERROR_INTERNAL;
  }
}

/// A handle is a serial number, never an address, so that a stale or made-up one is caught for certain.
class Registry {
 public:
  /// Never destroyed: the host may exit while miners run.
  static Registry& instance() {
    static auto* const registry = new Registry;
    return *registry;
  }

  quarry_miner* add(std::shared_ptr<Miner> miner) {
    const std::lock_guard lock(mutex_);
    auto* const handle = reinterpret_cast<quarry_miner*>(++serial_);
    miners_.emplace(handle, std::move(miner));
    return handle;
  }

  std::shared_ptr<Miner> find(quarry_miner* handle) {
    const std::lock_guard lock(mutex_);
    return locate(handle)->second;
  }

  std::shared_ptr<Miner> remove(quarry_miner* handle) {
    const std::lock_guard lock(mutex_);
    return std::move(miners_.extract(locate(handle)).mapped());
  }

 private:
  using Miners = std::map<quarry_miner*, std::shared_ptr<Miner>>;

  Miners::iterator locate(quarry_miner* handle) {
    require(handle != nullptr, "the miner is null");
    const auto entry = miners_.find(handle);
    if (entry == miners_.end()) throw Refusal(QUARRY_ERROR_STATE, "the miner has been destroyed, or was never created");
    return entry;
  }

  std::mutex mutex_;
  std::uintptr_t serial_ = 0;
  Miners miners_;
};

/// Set on the threads that run the host's callbacks, which destroy would have to wait for.
thread_local bool in_callback = false;

void call_on_seal(const quarry_options& options, const Find& find) {
  const std::string engine(to_string(find.engine));
  quarry_seal seal{.size = sizeof seal,
                   .template_id = find.job->id,
                   .engine = engine.c_str(),
                   .found_ns = static_cast<u64>(std::chrono::nanoseconds(find.found_at.time_since_epoch()).count())};
  std::ranges::copy(find.job->pre_hash, seal.pre_hash);
  std::ranges::copy(find.seal, seal.seal);
  in_callback = true;
  options.on_seal(options.user, &seal);
}

HostOptions read_options(const quarry_options* given) {
  // A host of another version may lay out the rest differently.
  if (given != nullptr && given->size >= offsetof(quarry_options, config_path) &&
      given->abi_version != QUARRY_ABI_VERSION) {
    throw Refusal(QUARRY_ERROR_VERSION,
                  fmt::format("the host speaks ABI {}, and the plugin ABI {}", given->abi_version, QUARRY_ABI_VERSION));
  }
  const quarry_options options = read_struct(given, "quarry_options");
  const auto text = [](const char* maybe) { return maybe != nullptr ? maybe : ""; };
  HostOptions host{text(options.config_path), text(options.overrides), text(options.data_dir)};
  // The host may change its working directory later.
  if (!host.data_folder.empty()) host.data_folder = std::filesystem::absolute(host.data_folder);
  if (options.on_seal != nullptr) host.on_seal = [options](const Find& find) { call_on_seal(options, find); };
  if (options.on_log != nullptr) {
    host.on_log = [options](LogLevel level, const std::string& line) {
      in_callback = true;
      options.on_log(options.user, static_cast<u32>(level), line.c_str());
    };
  }
  return host;
}

quarry_result create(const quarry_options* options, quarry_miner** miner, quarry_error* error) {
  return guarded(error, [&] {
    require(miner != nullptr, "the place for the new miner is null");
    *miner = nullptr;
    const HostOptions host = read_options(options);
    require(host.on_seal != nullptr, "on_seal is null");
    *miner = Registry::instance().add(std::make_shared<Miner>(host, make_environment()));
  });
}

quarry_result destroy(quarry_miner* miner, quarry_error* error) {
  return guarded(error, [&] {
    if (in_callback) throw Refusal(QUARRY_ERROR_STATE, "destroy cannot be called from a callback");
    Registry::instance().remove(miner)->stop();
  });
}

quarry_result set_template(quarry_miner* miner, const quarry_template* given, quarry_error* error) {
  return guarded(error, [&] {
    const quarry_template block = read_struct(given, "quarry_template");
    if (block.reserved != 0) throw Refusal(QUARRY_ERROR_VERSION, "the quarry_template's reserved field is not zero");
    Registry::instance().find(miner)->set_template(
        {block.id, block.height, read_bytes<PreHash>(block.pre_hash), Difficulty::from_big_endian(block.difficulty)});
  });
}

quarry_result pause(quarry_miner* miner, u32 reason, quarry_error* error) {
  return guarded(error, [&] {
    constexpr std::array kReasons = {PauseReason::kNoTemplate, PauseReason::kSyncing, PauseReason::kNoPeers};
    require(reason >= QUARRY_PAUSE_NO_TEMPLATE && reason <= QUARRY_PAUSE_NO_PEERS,
            "the reason is no QUARRY_PAUSE_ value");
    Registry::instance().find(miner)->pause(kReasons.at(reason - QUARRY_PAUSE_NO_TEMPLATE));
  });
}

quarry_result report(quarry_miner* miner, const quarry_outcome* given, quarry_error* error) {
  return guarded(error, [&] {
    constexpr std::array kFates = {Fate::kRefused, Fate::kImported, Fate::kBest, Fate::kFinal, Fate::kOrphaned};
    const quarry_outcome outcome = read_struct(given, "quarry_outcome");
    require(outcome.fate >= QUARRY_FATE_REFUSED && outcome.fate <= QUARRY_FATE_ORPHANED,
            "the fate is no QUARRY_FATE_ value");
    const auto hash = read_bytes<BlockHash>(outcome.block_hash);
    Registry::instance().find(miner)->report({read_bytes<Seal>(outcome.seal),
                                              kFates.at(outcome.fate - QUARRY_FATE_REFUSED), outcome.height,
                                              hash == BlockHash{} ? std::nullopt : std::optional(hash)});
  });
}

quarry_result status(quarry_miner* miner, char* json, std::size_t capacity, std::size_t* needed, quarry_error* error) {
  return guarded(error, [&] {
    require(json != nullptr || capacity == 0, "the buffer is null");
    const std::string text = render_json(Registry::instance().find(miner)->snapshot());
    const std::size_t size = text.size() + 1;
    if (needed != nullptr) *needed = size;
    if (size > capacity) {
      throw Refusal(QUARRY_ERROR_BUFFER,
                    fmt::format("the status needs {} bytes, and the buffer has {}", size, capacity));
    }
    std::memcpy(json, text.c_str(), size);
  });
}

quarry_result run(const quarry_options* options, const char* request, int32_t (*on_output)(void*, const char*),
                  quarry_error* error) {
  return guarded(error, [&] {
    const HostOptions host = read_options(options);
    require(request != nullptr, "the request is null");
    require(on_output != nullptr, "on_output is null");
    run_tool(host, make_environment(), request,
             [&](const std::string& json) { return on_output(options->user, json.c_str()) == 0; });
  });
}

constexpr quarry_api kApi = {
    sizeof(quarry_api), QUARRY_ABI_VERSION, QUARRY_VERSION, create, destroy, set_template, pause, report, status, run};

}  // namespace
}  // namespace quarry

[[gnu::visibility("default")]] const quarry_api* quarry_get_api() { return &quarry::kApi; }
