#include "plugin/engines/cuda/context.hpp"

namespace quarry::cuda {
namespace {

void pop_current(const Driver& driver) {
  CUcontext popped = nullptr;
  driver.cuCtxPopCurrent.unchecked(&popped);
}

}  // namespace

Context::Current::Current(const Context& context) : driver_(context.driver_) {
  driver_.cuCtxPushCurrent(context.handle_);
}

Context::Current::~Current() { pop_current(driver_); }

Context::Context(const Driver& driver, const Card& card) : driver_(driver) {
  driver_.cuCtxCreate(&handle_, nullptr, CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_MAP_HOST, card.handle());
  pop_current(driver_);
}

Context::~Context() {
  if (driver_.cuCtxPushCurrent.unchecked(handle_) == CUDA_SUCCESS) {
    driver_.cuCtxSynchronize.unchecked();
    pop_current(driver_);
  }
  driver_.cuCtxDestroy.unchecked(handle_);
}

void* Context::upload(std::span<const std::byte> bytes) {
  CUdeviceptr address = 0;
  driver_.cuMemAlloc(&address, bytes.size());
  driver_.cuMemcpyHtoD(address, bytes.data(), bytes.size());
  // A copy from pageable memory may return once it is staged, and non-blocking streams do not wait for it.
  driver_.cuCtxSynchronize();
  return reinterpret_cast<void*>(address);
}

Mapped<void> Context::map_bytes(std::size_t size) {
  void* on_host = nullptr;
  CUdeviceptr on_card = 0;
  driver_.cuMemHostAlloc(&on_host, size, CU_MEMHOSTALLOC_DEVICEMAP);
  driver_.cuMemHostGetDevicePointer(&on_card, on_host, 0);
  return {on_host, reinterpret_cast<void*>(on_card)};
}

}  // namespace quarry::cuda
