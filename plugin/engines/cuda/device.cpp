// A batch costs one launch and one event. The kernel takes its work as an argument, clears its own counters and writes
// its report straight into host memory, so nothing is copied or cleared between batches.
#include "plugin/engines/cuda/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "kernels/cuda/catalog.hpp"
#include "kernels/cuda/launch.hpp"
#include "plugin/engines/cuda/context.hpp"

namespace quarry::cuda {
namespace {

/// Long enough that waking for each batch costs under 1% of a core.
constexpr std::chrono::milliseconds kBatchTime{50};

/// All that the host and the card share, in one allocation.
struct Exchange {
  /// The card polls this word, so it has a cache line to itself.
  alignas(128) u32 epoch;
  alignas(128) Report reports[Device::kSlots];
};

/// Two batches overlap as one drains, so their counters lie in different cache lines too.
struct alignas(128) SlotScratch : Scratch {};

/// Each slot has its own stream, so the queued batch takes over each multiprocessor as the running one leaves it.
struct Slot {
  CUstream stream = nullptr;
  CUevent done = nullptr;
  Launch launch{};
};

/// The selected entry point.
struct Selection {
  CUfunction function = nullptr;
  u32 blocks = 0;  ///< As many as the card holds at once.
  u32 threads = 0;
  u32 shared_bytes = 0;
  const void* table = nullptr;
};

struct UploadedTable {
  decltype(Kernel::table) source;
  const void* on_card;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal) : card_(driver_, ordinal), context_(driver_, card_) {
    const Context::Current current(context_);
    driver_.cuModuleLoadData(&module_, embedded::cuda_fatbin().data());
    exchange_ = context_.map<Exchange>();
    const std::array<std::byte, kSlots * sizeof(SlotScratch)> zeros{};
    auto* const scratch = static_cast<SlotScratch*>(context_.upload(zeros));

    for (std::size_t i = 0; i < kSlots; ++i) {
      Slot& slot = slots_[i];
      driver_.cuStreamCreate(&slot.stream, CU_STREAM_NON_BLOCKING);
      driver_.cuEventCreate(&slot.done, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
      slot.launch.current_epoch = &exchange_.on_card->epoch;
      slot.launch.report = &exchange_.on_card->reports[i];
      slot.launch.scratch = scratch + i;
    }
  }

  ~CudaDevice() override {
    u32 unused = 0;
    while (std::ranges::any_of(slots_, [&](const Slot& slot) { return slot.launch.epoch == unused; })) ++unused;
    set_epoch(unused);
  }

  void select(const Variant& variant) override {
    const Kernel kernel = find_kernel(variant);
    const Context::Current current(context_);
    CUfunction function = nullptr;
    driver_.cuModuleGetFunction(&function, module_, kernel.symbol);
    driver_.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               static_cast<int>(kernel.shared_bytes));
    int resident = 0;
    driver_.cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function, static_cast<int>(kernel.threads),
                                                        kernel.shared_bytes);
    if (resident <= 0) {
      throw EngineError(fmt::format("a block of kernel {} {} does not fit this card", kernel.id, kernel.shape));
    }
    const auto blocks = static_cast<u32>(resident * card_.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    selected_ = {function, blocks, kernel.threads, kernel.shared_bytes, table_of(kernel)};
  }

  u32 grid() const override { return selected_.blocks * selected_.threads; }

  void submit(std::size_t index, const Batch& batch) override {
    if (selected_.function == nullptr) throw EngineError("no kernel is selected");
    Slot& slot = slots_.at(index);
    Launch& launch = slot.launch;
    set_line(launch, batch.line);
    launch.threshold = batch.threshold;
    launch.seal_below = batch.seal_below;
    launch.first = batch.first;
    launch.count = batch.count;
    launch.epoch = batch.epoch;
    launch.table = selected_.table;

    // Blocks draw nonces until none is left, so one grid serves a batch of any size.
    const u32 blocks = std::min(selected_.blocks, (batch.count + selected_.threads - 1) / selected_.threads);
    void* arguments[] = {&launch};
    const Context::Current current(context_);
    driver_.cuLaunchKernel(selected_.function, blocks, 1, 1, selected_.threads, 1, 1, selected_.shared_bytes,
                           slot.stream, arguments, nullptr);
    driver_.cuEventRecord(slot.done, slot.stream);
  }

  BatchResult wait(std::size_t index) override {
    const Slot& slot = slots_.at(index);
    const Context::Current current(context_);
    driver_.cuEventSynchronize(slot.done);

    const Report& report = exchange_.on_host->reports[index];
    if (report.searched > slot.launch.count) {
      throw EngineError(fmt::format("the card reports {} nonces of a batch of {}", report.searched, slot.launch.count));
    }
    return {.searched = report.searched,
            .found = report.found,
            .hits = {report.hits, report.hits + std::min(report.found, kMaxHits)},
            .busy = std::chrono::nanoseconds(report.busy_ns)};
  }

  void set_epoch(u32 epoch) noexcept override { std::atomic_ref(exchange_.on_host->epoch).store(epoch); }

  bool stops_early() const override { return true; }
  std::chrono::milliseconds batch_time() const override { return kBatchTime; }

 private:
  Kernel find_kernel(const Variant& variant) const {
    const int architecture = card_.architecture();
    for (const Kernel& kernel : kernels_for(architecture)) {
      if (kernel.id == variant.kernel && kernel.shape == variant.shape) return kernel;
    }
    throw EngineError(fmt::format("there is no kernel {} {} for sm_{}", variant.kernel, variant.shape, architecture));
  }

  /// Uploads a table on its first use. The shapes of one kernel share theirs.
  const void* table_of(const Kernel& kernel) {
    if (kernel.table == nullptr) return nullptr;
    const auto known = std::ranges::find(tables_, kernel.table, &UploadedTable::source);
    if (known != tables_.end()) return known->on_card;
    tables_.push_back({kernel.table, context_.upload(kernel.table())});
    return tables_.back().on_card;
  }

  const Driver driver_;
  const Card card_;
  Context context_;  ///< Owns the handles and the memory below.
  CUmodule module_ = nullptr;
  Mapped<Exchange> exchange_;
  std::array<Slot, kSlots> slots_;
  std::vector<UploadedTable> tables_;
  Selection selected_;
};

}  // namespace

std::unique_ptr<Device> open_device(int ordinal) { return std::make_unique<CudaDevice>(ordinal); }

}  // namespace quarry::cuda
