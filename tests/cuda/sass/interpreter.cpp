// Control flow. A warp runs whichever of its threads are furthest back in the code, until all wait or have ended.
#include "tests/cuda/sass/interpreter.hpp"

#include <bit>
#include <cstring>
#include <optional>
#include <set>

#include "tests/cuda/sass/warp.hpp"

namespace quarry::test::sass {
namespace {

/// What the driver reserves, and the kernels' static variables.
constexpr u32 kOtherSharedBytes = 1024 + 128;
/// Registers and shared memory start with this, so that code which reads them unset goes wrong.
constexpr u32 kLitter = 0xa5a5'a5a5;
constexpr u64 kMostSteps = 2'000'000;

/// Bank 0, as the driver fills it.
std::vector<u32> launch_constants(int architecture, const BlockLaunch& launch) {
  const u32 shape_at = architecture >= 100 ? 0x360 / 4 : 0, grid_at = shape_at + (architecture >= 100 ? 4 : 3);
  const u32 argument_at = (architecture >= 100 ? 0x380 : architecture >= 90 ? 0x210 : 0x160) / 4;
  std::vector<u32> bank(argument_at + launch.argument.size() / 4);
  bank[shape_at] = launch.threads;
  bank[grid_at] = 1;
  std::memcpy(&bank[argument_at], launch.argument.data(), launch.argument.size());
  return bank;
}

/// These only order or delay other instructions.
bool only_waits(const Instruction& instruction) {
  static const std::set<std::string_view> kOpcodes = {"BMOV", "CCTL",      "CGAERRBAR", "ERRBAR", "FENCE", "MEMBAR",
                                                      "NOP",  "WARPGROUP", "WARPSYNC",  "YIELD",  "BSYNC"};
  return kOpcodes.contains(instruction.opcode);
}

class WarpRun {
 public:
  struct Barrier {
    u32 id;
    u32 threads;  ///< 0 for the whole block.
  };

  WarpRun(const Function& function, Memory& memory, u32 first_thread) : code_(function.code) {
    for (u32 lane = 0; lane < kLanes; ++lane) {
      warp_[lane] = {.memory = &memory, .id = first_thread + lane};
      warp_[lane].registers.fill(kLitter);
    }
  }

  bool ended() const { return live_ == 0; }

  /// Runs until it ends or comes to a barrier.
  void run() {
    while (!ended() && !barrier) {
      if (++steps_ > kMostSteps) throw std::runtime_error("the kernel does not end");
      step(next_group());
    }
  }

  std::optional<Barrier> barrier;

 private:
  u32 at_same_place(u32 lane) const {
    u32 group = 0;
    for (u32 other = 0; other < kLanes; ++other) group |= u32{place_[other] == place_[lane]} << other;
    return group & live_;
  }

  /// The threads that must all be at an instruction before any runs it.
  u32 awaited(const Instruction& instruction) const {
    if (instruction.opcode == "BSYNC") return meetings_.at(instruction.operands[0].text) & live_;
    return instruction.opcode == "WARPSYNC" || instruction.opcode == "BAR" ? live_ : 0;
  }

  u32 next_group() const {
    u32 chosen = 0;
    for (u32 rest = live_; rest != 0;) {
      const u32 lane = std::countr_zero(rest), group = at_same_place(lane);
      rest &= ~group;
      const bool ready = (awaited(code_.at(place_[lane])) & ~group) == 0;
      if (ready && (chosen == 0 || place_[lane] < place_[std::countr_zero(chosen)])) chosen = group;
    }
    if (chosen == 0) throw std::runtime_error("a warp's threads wait for each other");
    return chosen;
  }

  void step(u32 group) {
    const Instruction& instruction = code_[place_[std::countr_zero(group)]];
    const std::vector<Operand>& operands = instruction.operands;
    u32 active = 0;
    for_each_lane(group, [&](u32 lane) {
      ++place_[lane];
      active |= u32{warp_[lane].test(instruction.guard)} << lane;
    });
    if (active == 0 || only_waits(instruction)) return;

    if (instruction.opcode == "BRA" ||
        instruction.opcode == "CALL") {  // A call only jumps: a register holds the way back.
      branch(instruction, active);
    } else if (instruction.opcode == "EXIT") {
      live_ &= ~active;
    } else if (instruction.opcode == "BSSY") {
      meetings_[operands[0].text] = active;
    } else if (instruction.opcode == "BAR" && instruction.has("SYNC")) {
      const Thread& first = warp_[std::countr_zero(active)];
      barrier = {first.read(operands[0]), operands.size() > 1 ? first.read(operands[1]) : 0};
    } else if (!run_collective(instruction, warp_, active)) {
      for_each_lane(!operands.empty() && operands[0].uniform() ? ~0U : active, [&](u32 lane) {
        if (!run_arithmetic(instruction, warp_[lane]) && !run_access(instruction, warp_[lane])) {
          throw NotModelled(instruction.text);
        }
      });
    }
  }

  void branch(const Instruction& instruction, u32 active) {
    if (instruction.has(active == live_ ? "DIV" : "CONV")) return;
    const Operand& condition = instruction.operands.front();
    for_each_lane(active, [&](u32 lane) {
      if (condition.kind != Operand::Kind::kPredicate || warp_[lane].test(condition)) {
        place_[lane] = instruction.operands.back().value / kInstructionBytes;
      }
    });
  }

  template <class Body>
  static void for_each_lane(u32 lanes, Body body) {
    for (; lanes != 0; lanes &= lanes - 1) body(std::countr_zero(lanes));
  }

  const std::vector<Instruction>& code_;
  Warp warp_;
  std::array<std::size_t, kLanes> place_{};
  u32 live_ = ~0U;
  std::map<std::string, u32> meetings_;  ///< Who is to meet at each convergence barrier.
  u64 steps_ = 0;
};

/// Gives whether any barrier was full.
bool release_barriers(std::vector<WarpRun>& warps) {
  const auto running = std::ranges::count_if(warps, [](const WarpRun& warp) { return !warp.ended(); });
  std::map<u32, std::vector<WarpRun*>> waiting;
  for (WarpRun& warp : warps) {
    if (warp.barrier) waiting[warp.barrier->id].push_back(&warp);
  }
  bool released = false;
  for (const auto& [id, party] : waiting) {
    const u32 threads = party.front()->barrier->threads;
    if (std::ssize(party) < (threads == 0 ? running : threads / kLanes)) continue;
    for (WarpRun* warp : party) warp->barrier.reset();
    released = true;
  }
  return released;
}

}  // namespace

void interpret(const Function& function, const BlockLaunch& launch) {
  Memory memory{function.constants, std::vector(launch.shared_bytes + kOtherSharedBytes, std::byte{kLitter & 0xff}),
                launch.global};
  memory.constants[0] = launch_constants(function.architecture, launch);
  // The last warps go first, so that a short batch uses the far end of shared memory.
  std::vector<WarpRun> warps;
  for (u32 end = launch.threads; end > 0; end -= kLanes) warps.emplace_back(function, memory, end - kLanes);
  do {
    for (WarpRun& warp : warps) warp.run();
  } while (release_barriers(warps));
  if (!std::ranges::all_of(warps, &WarpRun::ended)) throw std::runtime_error("warps wait at a barrier for good");
}

}  // namespace quarry::test::sass
