// A host that knows only the C header.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "quarry.h"

namespace quarry::test {

class AbiHost {
 public:
  explicit AbiHost(const quarry_api& table) : api(table) {}
  ~AbiHost() { api.destroy(miner, nullptr); }
  AbiHost(const AbiHost&) = delete;
  AbiHost& operator=(const AbiHost&) = delete;

  quarry_result create(const char* overrides = R"({"enabled": true})") {
    options.overrides = overrides;
    return api.create(&options, &miner, &error);
  }

  /// Its pre_hash starts with its id.
  static quarry_template block(uint64_t id, uint64_t difficulty) {
    quarry_template block{.size = sizeof block, .id = id};
    std::memcpy(block.pre_hash, &id, sizeof id);
    for (int i = 0; i < 8; ++i) block.difficulty[63 - i] = static_cast<uint8_t>(difficulty >> 8 * i);
    return block;
  }

  quarry_result post(uint64_t id, uint64_t difficulty) const {
    const quarry_template next = block(id, difficulty);
    return api.set_template(miner, &next, nullptr);
  }

  config::Json status() const {
    std::string json(1 << 16, '\0');
    return api.status(miner, json.data(), json.size(), nullptr, nullptr) == QUARRY_OK
               ? config::Json::parse(json.substr(0, json.find('\0')))
               : config::Json();
  }

  /// Leaves all that the tool said in `outputs`, and cancels it once there are `most_outputs`.
  quarry_result run_tool(const char* request, const char* overrides = nullptr) {
    outputs.clear();
    options.overrides = overrides;
    const auto on_output = [](void* user, const char* json) -> int32_t {
      auto& self = *static_cast<AbiHost*>(user);
      self.outputs.push_back(config::Json::parse(json));
      return self.outputs.size() >= self.most_outputs ? 1 : 0;
    };
    return api.run_tool(&options, request, on_output, &error);
  }

  std::vector<quarry_seal> seals() const {
    const std::lock_guard lock(mutex_);
    return seals_;
  }

  std::string log() const {
    const std::lock_guard lock(mutex_);
    return log_;
  }

  std::string error_text() const { return error.text; }

  const quarry_api& api;
  quarry_miner* miner = nullptr;
  /// Run in the callbacks. Set them before create.
  std::function<void(const quarry_seal&)> on_seal;
  std::function<void()> on_log;
  std::vector<config::Json> outputs;
  std::size_t most_outputs = SIZE_MAX;

  std::array<char, 1024> error_buffer{};
  quarry_error error{sizeof error, sizeof error_buffer, error_buffer.data()};
  quarry_options options{.size = sizeof options,
                         .abi_version = QUARRY_ABI_VERSION,
                         .user = this,
                         .on_seal = take_seal,
                         .on_log = take_line};

 private:
  static void take_seal(void* user, const quarry_seal* seal) {
    auto& self = *static_cast<AbiHost*>(user);
    if (self.on_seal) self.on_seal(*seal);
    const std::lock_guard lock(self.mutex_);
    self.seals_.push_back(*seal);
    self.seals_.back().engine = nullptr;
  }

  static void take_line(void* user, uint32_t /*level*/, const char* line) {
    auto& self = *static_cast<AbiHost*>(user);
    if (self.on_log) self.on_log();
    const std::lock_guard lock(self.mutex_);
    self.log_ += std::string(line) + "\n";
  }

  mutable std::mutex mutex_;
  std::vector<quarry_seal> seals_;
  std::string log_;
};

}  // namespace quarry::test
