// A real sticky error: the whole plugin on a real card, with one launch swapped for a kernel that traps.
//
// The program is linked with --wrap=dlsym, which lets it stand between the engine and cuLaunchKernel. So the trap runs
// in the engine's own context and stream, and the shipped library has no hook for it. CUDA is then lost to the process,
// which is why this is a program of its own.
#include <cuda.h>
#include <fmt/core.h>
#include <quarry.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "plugin/support/shared_library.hpp"
#include "tests/cuda/cards.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* kTrapPtx = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry fail() { trap; }\n";

std::atomic<decltype(&cuLaunchKernel)> real_launch;
std::atomic<bool> trap_next_launch;

CUresult launch(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                unsigned shared_bytes, CUstream stream, void** arguments, void**) {
  if (trap_next_launch.exchange(false)) {
    const SharedLibrary driver("libcuda.so.1");
    CUmodule module = nullptr;
    driver.require<decltype(&cuModuleLoadData)>("cuModuleLoadData")(&module, kTrapPtx);
    driver.require<decltype(&cuModuleGetFunction)>("cuModuleGetFunction")(&function, module, "fail");
    shared_bytes = 0;
  }
  return real_launch.load()(function, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, arguments, nullptr);
}

template <class Condition>
bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

class Node {
 public:
  Node() {
    const quarry_options options{
        .size = sizeof(options),
        .abi_version = QUARRY_ABI_VERSION,
        .overrides = R"({"enabled": true})",
        .user = this,
        .on_seal = [](void* node, const quarry_seal* seal) { static_cast<Node*>(node)->take(*seal); },
        .on_log = [](void*, u32, const char* line) { fmt::print(stderr, "{}\n", line); }};
    REQUIRE(api_.create(&options, &miner_, nullptr) == QUARRY_OK);
  }
  ~Node() { api_.destroy(miner_, nullptr); }

  void set_template(u8 id, const Difficulty& difficulty) {
    quarry_template block{.size = sizeof(block), .id = id, .pre_hash = {id}};
    std::memcpy(block.difficulty, difficulty.big_endian().data(), sizeof(block.difficulty));
    REQUIRE(api_.set_template(miner_, &block, nullptr) == QUARRY_OK);
  }

  /// Mines a block, checks its seal, and gives the engine that found it.
  std::string mine(u8 id) {
    const Difficulty difficulty(10'000'000);
    set_template(id, difficulty);
    REQUIRE(eventually([&] { return sealed_ == id; }));
    CHECK(wins(seal_, pow_hash(PreHash{{id}}, seal_), difficulty.target()));
    return engine_;
  }

  std::string status() const {
    std::vector<char> json(1 << 18);
    api_.status(miner_, json.data(), json.size(), nullptr, nullptr);
    return json.data();
  }

 private:
  void take(const quarry_seal& found) {
    std::memcpy(seal_.data(), found.seal, seal_.size());
    engine_ = found.engine;
    sealed_ = found.template_id;
  }

  const quarry_api& api_ = *quarry_get_api();
  quarry_miner* miner_ = nullptr;
  Seal seal_{};
  std::string engine_;
  std::atomic<u64> sealed_ = 0;
};

bool vulkan_drives(const DeviceInfo& card) {
  try {
    return std::ranges::any_of(make_vulkan_engine()->devices(), [&](const DeviceInfo& seen) {
      return seen.uuid == card.uuid && !seen.variants.empty();
    });
  } catch (const EngineError&) {
    return false;
  }
}

}  // namespace

TEST_CASE("after a kernel traps, auto mines on through Vulkan and health asks for a restart") {
  const std::vector<DeviceInfo> cards = cards_under_test();
  if (cards.empty()) return;
  if (!vulkan_drives(cards.front())) return skip("Vulkan cannot drive the card");

  Node node;
  REQUIRE(node.mine(1) == "cuda");
  CHECK_THAT(node.status(), !has("restart of the node"));

  const auto start = std::chrono::steady_clock::now();
  trap_next_launch = true;
  node.set_template(2, Difficulty(~u64{0}));
  REQUIRE(eventually([&] { return node.status().find(R"("restart_restores_cuda":true)") != std::string::npos; }));
  CHECK(node.mine(3) == "vulkan");
  fmt::print("from the trap to a seal from Vulkan: {} ms\n", (std::chrono::steady_clock::now() - start) / 1ms);
  CHECK_THAT(node.status(), has("a restart of the node is needed to bring it back"));
}

}  // namespace quarry::test

extern "C" void* __real_dlsym(void* library, const char* symbol);

extern "C" void* __wrap_dlsym(void* library, const char* symbol) {
  using namespace quarry::test;
  void* const found = __real_dlsym(library, symbol);
  if (found == nullptr || std::strcmp(symbol, "cuLaunchKernel") != 0) return found;
  real_launch = reinterpret_cast<decltype(&cuLaunchKernel)>(found);
  return reinterpret_cast<void*>(&launch);
}
