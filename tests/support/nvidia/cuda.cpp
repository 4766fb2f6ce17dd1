// The stand-in libcuda.so.1. It is stricter than the real one: what would spin, race or fault there is an error here.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <deque>
#include <list>
#include <thread>

#include "tests/support/nvidia/kernel.hpp"
#include "tests/support/nvidia/machine.hpp"

using namespace quarry;
using namespace quarry::test::nvidia;

namespace {

using Clock = std::chrono::steady_clock;

struct Allocation {
  struct alignas(256) Block {
    std::byte bytes[256];
  };
  std::vector<Block> blocks;
  bool on_host;

  std::size_t size() const { return blocks.size() * sizeof(Block); }
};

}  // namespace

struct CUmod_st {};
struct CUfunc_st {
  std::string symbol;
  unsigned shared_limit = 48 << 10;
};
/// Streams and events hold the number of the latest launch that they follow.
struct CUstream_st {
  u64 launch = 0;
};
struct CUevent_st {
  u64 launch = 0;
};

/// A context runs its launches in order, on a thread of its own.
struct CUctx_st {
  std::shared_ptr<Boot> boot;
  std::size_t index;
  std::list<CUmod_st> modules;
  std::list<CUfunc_st> functions;
  std::list<CUstream_st> streams;
  std::list<CUevent_st> events;
  std::list<Allocation> allocations;
  std::deque<cuda::Launch> queue;
  u64 launched = 0;
  u64 finished = 0;
  bool copy_in_flight = false;
  bool closing = false;
  std::thread thread;

  Card& card() const { return boot->cards[index]; }
  Counters& counters() const { return boot->counters[index]; }

  CUresult health() const {
    if (boot->trapped) return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    return card().fault == Fault::kLostDevice ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
  }

  template <class Handle>
  Handle* add(std::list<Handle>& list, Handle handle = {}) {
    ++world().live_handles;
    return &list.emplace_back(std::move(handle));
  }

  /// Memory comes filled with junk, as a card's does.
  void* allocate(std::size_t size, bool on_host) {
    Allocation* memory = add(allocations, {std::vector<Allocation::Block>((size + 255) / 256), on_host});
    if (!on_host) counters().bytes_held += memory->size();
    return std::memset(memory->blocks.data(), 0xa5, memory->size());
  }

  bool holds(const volatile void* pointer, std::size_t size, bool on_host) const {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    return std::ranges::any_of(allocations, [&](const Allocation& memory) {
      const auto start = reinterpret_cast<std::uintptr_t>(memory.blocks.data());
      return memory.on_host == on_host && address >= start && address + size <= start + memory.size();
    });
  }

  bool can_run(const cuda::Launch& launch) const {
    return !copy_in_flight && holds(launch.current_epoch, sizeof(u32), true) &&
           holds(launch.report, sizeof(cuda::Report), true) && holds(launch.scratch, sizeof(cuda::Scratch), false) &&
           launch.scratch->next == 0 && launch.scratch->blocks_done == 0 &&
           (launch.table == nullptr || holds(launch.table, 1, false));
  }

  void hang_while(Lock& lock, Fault fault) const {
    ++counters().hung_calls;
    world().changed.wait(lock, [&] { return card().fault != fault; });
    --counters().hung_calls;
  }

  CUresult wait_for(Lock& lock, u64 launch) const {
    while (finished < launch && health() == CUDA_SUCCESS) {
      card().fault == Fault::kHungBatch ? hang_while(lock, Fault::kHungBatch) : world().changed.wait(lock);
    }
    return health();
  }

  void run(Lock& lock, const cuda::Launch& launch) {
    const auto start = Clock::now();
    const std::atomic_ref epoch(*const_cast<u32*>(launch.current_epoch));
    cuda::Report& report = *launch.report;
    report.searched = report.found = 0;
    for (bool sealed = false; !sealed;) {
      world().changed.wait(lock, [&] { return card().fault != Fault::kHungBatch || closing; });
      const Fault fault = card().fault;
      if (fault == Fault::kStickyError) boot->trapped = true;
      if (closing || boot->trapped || report.searched == launch.count || epoch.load() != launch.epoch) break;

      const u32 rate = card().hashes_per_second;
      const u32 step = std::min(launch.count - report.searched, rate == 0 ? 256 : rate / 500 + 1);
      counters().hashes += step;
      lock.unlock();
      sealed = search(launch, step, fault);
      if (rate != 0)
        std::this_thread::sleep_until(start + std::chrono::microseconds(report.searched * 1'000'000L / rate));
      lock.lock();
    }
    report.busy_ns = std::chrono::nanoseconds(Clock::now() - start).count();
  }

  void serve() {
    Lock lock(world().mutex);
    while (true) {
      world().changed.wait(lock, [&] { return closing || !queue.empty(); });
      if (closing) return;
      run(lock, queue.front());
      queue.pop_front();
      ++finished;
      world().changed.notify_all();
    }
  }
};

namespace {

/// The calling thread's stack of contexts. A plain array leaves no destructor to run as a thread ends.
thread_local std::array<CUcontext, 8> stack;
thread_local std::size_t depth = 0;

/// Runs a call that needs a current, healthy context.
template <class Body>
CUresult in_context(Body body) {
  if (depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  Lock lock(world().mutex);
  CUctx_st& context = *stack[depth - 1];
  if (const CUresult health = context.health(); health != CUDA_SUCCESS) return health;
  return body(context, lock);
}

/// Runs a call about a card.
template <class Body>
CUresult on_card(CUdevice device, Body body) {
  const Lock lock(world().mutex);
  const Boot& boot = *world().boot;
  if (device < 0 || device >= std::ssize(boot.cards)) return CUDA_ERROR_INVALID_DEVICE;
  if (boot.trapped) return CUDA_ERROR_ILLEGAL_INSTRUCTION;
  return boot.cards[device].fault == Fault::kLostDevice ? CUDA_ERROR_UNKNOWN : body(boot.cards[device]);
}

template <class Out, class Value>
CUresult give(Out* out, Value value) {
  *out = static_cast<Out>(value);
  return CUDA_SUCCESS;
}

struct ErrorText {
  CUresult code;
  const char* name;
  const char* words;
};

CUresult explain(CUresult code, const char* ErrorText::*part, const char** text) {
  static constexpr ErrorText kTexts[] = {
      {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
      {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
      {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "too many resources requested"},
      {CUDA_ERROR_ILLEGAL_INSTRUCTION, "CUDA_ERROR_ILLEGAL_INSTRUCTION", "an illegal instruction was encountered"},
      {CUDA_ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN", "unknown error"}};
  const auto* const found = std::ranges::find(kTexts, code, &ErrorText::code);
  *text = found == std::end(kTexts) ? nullptr : found->*part;
  return *text == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

}  // namespace

CUresult cuGetErrorName(CUresult code, const char** text) { return explain(code, &ErrorText::name, text); }
CUresult cuGetErrorString(CUresult code, const char** text) { return explain(code, &ErrorText::words, text); }

CUresult cuDriverGetVersion(int* version) {
  const Lock lock(world().mutex);
  return give(version, world().boot->cuda_version);
}

CUresult cuInit(unsigned) {
  Lock lock(world().mutex);
  const std::shared_ptr<Boot> boot = world().boot;
  world().changed.wait(lock, [&] { return !boot->hung_init; });
  if (boot->trapped) return CUDA_ERROR_ILLEGAL_INSTRUCTION;
  return boot->cards.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  const Lock lock(world().mutex);
  return give(count, world().boot->cards.size());
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return on_card(ordinal, [&](const Card&) { return give(device, ordinal); });
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  return on_card(device, [&](const Card& card) {
    std::snprintf(name, capacity, "%s", card.name.c_str());
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return on_card(device, [&](const Card& card) { return give(uuid, std::bit_cast<CUuuid>(card.uuid)); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return on_card(device, [&](const Card& card) {
    const std::pair<CUdevice_attribute, long> known[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card.architecture / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card.architecture % 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, CU_COMPUTEMODE_DEFAULT},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, card.integrated},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card.multiprocessors},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, card.pci.domain},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, card.pci.bus},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, card.pci.device}};
    for (const auto& [key, answer] : known) {
      if (key == attribute) return give(value, answer);
    }
    return CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuCtxCreate(CUcontext* out, CUctxCreateParams*, unsigned, CUdevice device) {
  Lock lock(world().mutex);
  if (device < 0 || device >= std::ssize(world().boot->cards)) return CUDA_ERROR_INVALID_DEVICE;
  auto context = std::make_unique<CUctx_st>();
  context->boot = world().boot;
  context->index = device;
  context->hang_while(lock, Fault::kHungOpen);
  if (context->health() != CUDA_SUCCESS) return context->health();
  if (context->card().fault == Fault::kFailedOpen) return CUDA_ERROR_OUT_OF_MEMORY;
  ++context->counters().contexts_made;
  ++world().live_handles;
  context->thread = std::thread(&CUctx_st::serve, context.get());
  *out = context.release();
  return cuCtxPushCurrent(*out);
}

CUresult cuCtxDestroy(CUcontext handle) {
  const std::unique_ptr<CUctx_st> context(handle);
  Lock lock(world().mutex);
  context->hang_while(lock, Fault::kHungClose);
  context->closing = true;
  world().changed.notify_all();
  lock.unlock();
  context->thread.join();
  lock.lock();
  for (const Allocation& memory : context->allocations) {
    if (!memory.on_host) context->counters().bytes_held -= memory.size();
  }
  world().live_handles -=
      1 + context->modules.size() + context->streams.size() + context->events.size() + context->allocations.size();
  if (depth != 0 && stack[depth - 1] == handle) --depth;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return depth == stack.size() ? CUDA_ERROR_INVALID_VALUE : give(&stack[depth++], context);
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return depth == 0 ? CUDA_ERROR_INVALID_CONTEXT : give(context, stack[--depth]);
}

CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, depth == 0 ? nullptr : stack[depth - 1]); }

CUresult cuCtxSynchronize() {
  return in_context([](CUctx_st& context, Lock& lock) {
    context.copy_in_flight = false;
    return context.wait_for(lock, context.launched);
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&](CUctx_st& context, Lock&) {
    const bool is_fatbin = std::memcmp(image, "\x50\xed\x55\xba", 4) == 0;
    return is_fatbin ? give(module, context.add(context.modules)) : CUDA_ERROR_INVALID_IMAGE;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* symbol) {
  return in_context([&](CUctx_st& context, Lock&) {
    const auto known = std::ranges::find(context.functions, symbol, &CUfunc_st::symbol);
    return give(function,
                known != context.functions.end() ? &*known : &context.functions.emplace_back(CUfunc_st{symbol}));
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return in_context([&](CUctx_st&, Lock&) {
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_INVALID_VALUE;
    return give(&function->shared_limit, value);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int, size_t shared_bytes) {
  return in_context([&](CUctx_st&, Lock&) { return give(blocks, shared_bytes <= function->shared_limit); });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return in_context([&](CUctx_st& context, Lock&) {
    return give(address, reinterpret_cast<std::uintptr_t>(context.allocate(size, false)));
  });
}

CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned flags) {
  return in_context([&](CUctx_st& context, Lock&) {
    return (flags & CU_MEMHOSTALLOC_DEVICEMAP) != 0 ? give(pointer, context.allocate(size, true))
                                                    : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned) {
  return in_context([&](CUctx_st&, Lock&) { return give(address, reinterpret_cast<std::uintptr_t>(pointer)); });
}

CUresult cuMemcpyHtoD(CUdeviceptr address, const void* source, size_t size) {
  return in_context([&](CUctx_st& context, Lock&) {
    void* const target = reinterpret_cast<void*>(address);
    if (!context.holds(target, size, false)) return CUDA_ERROR_INVALID_VALUE;
    std::memcpy(target, source, size);
    ++context.counters().uploads;
    context.copy_in_flight = true;
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return in_context([&](CUctx_st& context, Lock&) { return give(stream, context.add(context.streams)); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&](CUctx_st& context, Lock&) {
    return (flags & CU_EVENT_BLOCKING_SYNC) != 0 ? give(event, context.add(context.events)) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context([&](CUctx_st& context, Lock&) {
    ++context.counters().events_recorded;
    return give(&event->launch, stream->launch);
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return in_context([&](CUctx_st& context, Lock& lock) { return context.wait_for(lock, event->launch); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                        unsigned shared_bytes, CUstream stream, void** arguments, void**) {
  return in_context([&](CUctx_st& context, Lock&) {
    if (context.card().fault == Fault::kFailedLaunch) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    const auto& launch = *static_cast<const cuda::Launch*>(arguments[0]);
    if (blocks == 0 || threads == 0 || shared_bytes > function->shared_limit || !context.can_run(launch)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    Counters& counters = context.counters();
    ++counters.launches;
    counters.last_blocks = blocks;
    counters.last_kernel_symbol = function->symbol;
    context.queue.push_back(launch);
    world().changed.notify_all();
    return give(&stream->launch, ++context.launched);
  });
}
