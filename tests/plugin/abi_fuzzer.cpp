// Sequences of ABI calls, sound and not, against a fake machine whose cards fail on cue.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <thread>

#include "tests/plugin/abi_host.hpp"
#include "tests/plugin/fake_machine.hpp"

namespace quarry {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<test::FakeMachine> machine;

/// The config reader has a fuzzer of its own. These are fixed, so that no input can choose an address to listen on.
constexpr std::array<const char*, 9> kOverrides = {
    R"({"enabled": true})",
    R"({"enabled": true, "engine": "vulkan", "pipelined": false})",
    R"({"enabled": true, "engine": "cpu", "cpu": {"threads": 2}})",
    R"({"enabled": true, "devices": [0], "duty_percent": 30, "batch_nonces": 9})",
    R"({"enabled": true, "temperature": {"pause_at": 85}, "log_interval_seconds": 1})",
    R"({"enabled": true, "devices": [5]})",
    R"({"enabled": false})",
    "{",
    nullptr};

void demand(bool condition) {
  if (!condition) std::abort();
}

class Script {
 public:
  Script(const u8* data, std::size_t size) : input_(data, size) {
    for (test::AbiHost& host : hosts_) {
      host.on_seal = [this, self = &host, reply = input_.ConsumeIntegral<u8>()](const quarry_seal& seal) {
        answer(*self, seal, reply);
      };
    }
  }

  void run() {
    for (int calls = 0; calls < 40 && input_.remaining_bytes() > 0; ++calls) {
      test::AbiHost& host = hosts_.at(input_.ConsumeBool() ? 1 : 0);
      // The buffer is exactly as large as it claims, so that the sanitizer sees an overrun.
      std::vector<char> text(input_.ConsumeIntegralInRange<std::size_t>(0, 80), 'x');
      quarry_error error{sizeof error, static_cast<u32>(text.size()), text.data()};
      const std::optional<quarry_result> result = call(host, &error);
      if (!result) continue;
      demand(result >= QUARRY_OK && result < QUARRY_ERROR_INTERNAL);
      demand(text.empty() || std::ranges::count(text, '\0') > 0);
    }
    machine->heal();
  }

 private:
  /// Only the first few seals get a reply, or an easy template would never end.
  void answer(test::AbiHost& host, const quarry_seal& given, u8 reply) {
    const Seal seal{std::to_array(given.seal)};
    const PreHash pre_hash{std::to_array(given.pre_hash)};
    // The id of each template is its difficulty.
    demand(wins(seal, pow_hash(pre_hash, seal), Difficulty(given.template_id).target()));
    if (host.seals().size() > 3) return;
    quarry_miner* const miner = handles_.at(&host - hosts_.data());
    quarry_outcome outcome{.size = sizeof outcome, .fate = reply % 7U};
    std::ranges::copy(seal, outcome.seal);
    api_.report(miner, &outcome, nullptr);
    if ((reply & 8) != 0) api_.pause(miner, reply >> 6U, nullptr);
    if ((reply & 16) != 0) demand(api_.destroy(miner, nullptr) == QUARRY_ERROR_STATE);
  }

  /// A copy of `sound` in memory of exactly the size that it claims, which is usually the right one.
  template <class Struct>
  const Struct* perhaps_spoilt(Struct sound) {
    const u8 how = input_.ConsumeIntegral<u8>();
    if (how == 255) return nullptr;
    if (how >= 224) sound.size = input_.ConsumeIntegralInRange<u32>(0, sizeof sound + 16);
    memory_ = std::vector<u8>(std::max<std::size_t>(sound.size, sizeof sound.size), how & 1);
    std::memcpy(memory_.data(), &sound, std::min(sizeof sound, memory_.size()));
    return reinterpret_cast<const Struct*>(memory_.data());
  }

  std::optional<quarry_result> call(test::AbiHost& host, quarry_error* error) {
    switch (input_.ConsumeIntegralInRange(0, 8)) {
      case 0:
        return create(host, error);
      case 1:
        machine->heal();
        return api_.destroy(host.miner, error);
      case 2: {
        const u64 difficulty = u64{input_.ConsumeIntegral<u8>()} << input_.PickValueInArray({0, 0, 56});
        quarry_template block = test::AbiHost::block(difficulty, difficulty);
        input_.ConsumeData(block.pre_hash, 1);
        return api_.set_template(host.miner, perhaps_spoilt(block), error);
      }
      case 3:
        return api_.pause(host.miner, input_.ConsumeIntegralInRange<u32>(0, 4), error);
      case 4: {
        quarry_outcome outcome{sizeof outcome, input_.ConsumeIntegralInRange<u32>(0, 6), input_.ConsumeIntegral<u8>()};
        if (const auto seals = host.seals(); !seals.empty()) std::ranges::copy(seals.back().seal, outcome.seal);
        return api_.report(host.miner, perhaps_spoilt(outcome), error);
      }
      case 5:
        return status(host, error);
      case 6:
        return run_tool(host, error);
      case 7:
        disturb();
        return std::nullopt;
      default:
        std::this_thread::sleep_for(1ms);
        return std::nullopt;
    }
  }

  quarry_result create(test::AbiHost& host, quarry_error* error) {
    machine->heal();
    api_.destroy(host.miner, nullptr);
    quarry_options options = host.options;
    options.overrides = input_.PickValueInArray(kOverrides);
    const quarry_result result = api_.create(perhaps_spoilt(options), &host.miner, error);
    demand((result == QUARRY_OK) == (host.miner != nullptr));
    handles_.at(&host - hosts_.data()) = host.miner;
    return result;
  }

  quarry_result status(const test::AbiHost& host, quarry_error* error) {
    std::vector<char> json(input_.ConsumeIntegralInRange<std::size_t>(0, 8192));
    std::size_t needed = 0;
    const quarry_result result = api_.status(host.miner, json.data(), json.size(), &needed, error);
    if (result == QUARRY_OK) demand(config::Json::parse({json.data(), needed - 1})["version"].count() == 1);
    return result;
  }

  quarry_result run_tool(const test::AbiHost& host, quarry_error* error) {
    constexpr std::array kRequests = {R"({"tool":"devices"})", R"({"tool":"tune"})", R"({"tool":"parity","count":9})"};
    const std::size_t choice = input_.ConsumeIntegralInRange<std::size_t>(0, kRequests.size());
    const std::string request = choice < kRequests.size() ? kRequests.at(choice) : input_.ConsumeRandomLengthString(64);
    const auto go_on = [](void*, const char* json) -> int32_t {
      // All that would take long is cancelled.
      return config::Json::parse(json)["total"].count() == 9 ? 0 : 1;
    };
    machine->heal();
    return api_.run_tool(perhaps_spoilt(host.options), request.c_str(), go_on, error);
  }

  void disturb() {
    test::FakeCard& card = machine->cards.at(input_.ConsumeIntegralInRange<std::size_t>(1, machine->cards.size() - 1));
    card.fault = static_cast<test::Fault>(input_.ConsumeIntegralInRange(0, static_cast<int>(test::Fault::kFlood)));
    card.celsius = input_.ConsumeIntegralInRange(70, 90);
    machine->skip(std::chrono::seconds(input_.ConsumeIntegralInRange(0, 100)));
  }

  FuzzedDataProvider input_;
  const quarry_api& api_ = *quarry_get_api();
  std::vector<u8> memory_;
  std::array<std::atomic<quarry_miner*>, 2> handles_{};
  std::array<test::AbiHost, 2> hosts_{test::AbiHost(api_), test::AbiHost(api_)};
};

}  // namespace

Environment make_environment() { return machine->environment(); }

}  // namespace quarry

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, std::size_t size) {
  using namespace quarry;
  machine = std::make_shared<test::FakeMachine>();
  machine->add(EngineKind::kCuda, 1).info.variants = {{"cuda"}, {"cuda-loop"}};
  machine->add(EngineKind::kVulkan, 1).stops_early = false;
  for (test::FakeCard& card : machine->cards) card.batch_delay = 100us;
  Script(data, size).run();
  return 0;
}
