// The stand-in libnvidia-ml.so.1.
#pragma GCC visibility push(default)
#include <nvml.h>
#pragma GCC visibility pop
#include <unistd.h>

#include <algorithm>

#include "tests/support/nvidia/machine.hpp"

using namespace quarry;
using namespace quarry::test::nvidia;

namespace {

std::size_t sessions = 0;

/// A handle is the card's index, plus one.
template <class Body>
nvmlReturn_t on_card(nvmlDevice_t handle, Body body) {
  const Lock lock(world().mutex);
  const Boot& boot = *world().boot;
  const std::size_t index = reinterpret_cast<std::uintptr_t>(handle) - 1;
  if (sessions == 0) return NVML_ERROR_UNINITIALIZED;
  if (index >= boot.cards.size()) return NVML_ERROR_INVALID_ARGUMENT;
  return boot.cards[index].fault == Fault::kLostDevice ? NVML_ERROR_GPU_IS_LOST : body(boot.cards[index], boot, index);
}

template <class Out, class Value>
nvmlReturn_t give(Out* out, const std::optional<Value>& value, double scale = 1) {
  if (!value) return NVML_ERROR_NOT_SUPPORTED;
  *out = static_cast<Out>(*value * scale);
  return NVML_SUCCESS;
}

}  // namespace

nvmlReturn_t nvmlInit_v2() {
  const Lock lock(world().mutex);
  if (!world().boot->nvml_works) return NVML_ERROR_LIB_RM_VERSION_MISMATCH;
  ++sessions;
  ++world().live_handles;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown() {
  const Lock lock(world().mutex);
  --sessions;
  --world().live_handles;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* address, nvmlDevice_t* handle) {
  const Lock lock(world().mutex);
  const std::vector<Card>& cards = world().boot->cards;
  const auto card = std::ranges::find(cards, PciAddress::parse(address).value_or(PciAddress{~0U}), &Card::pci);
  if (card == cards.end()) return NVML_ERROR_NOT_FOUND;
  *handle = reinterpret_cast<nvmlDevice_t>(card - cards.begin() + 1);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t handle, nvmlTemperature_t* query) {
  return on_card(handle, [&](const Card& card, const Boot& boot, std::size_t) {
    if (boot.cuda_version < 13000) return NVML_ERROR_FUNCTION_NOT_FOUND;
    if (query->version != nvmlTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (query->sensorType != NVML_TEMPERATURE_GPU) return NVML_ERROR_INVALID_ARGUMENT;
    return give(&query->temperature, card.sensors.celsius);
  });
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t handle, nvmlTemperatureSensors_t sensor, unsigned* celsius) {
  return on_card(handle, [&](const Card& card, const Boot& boot, std::size_t) {
    if (boot.cuda_version >= 13000) return NVML_ERROR_FUNCTION_NOT_FOUND;  // Deprecated there, so it may go.
    return sensor == NVML_TEMPERATURE_GPU ? give(celsius, card.sensors.celsius) : NVML_ERROR_INVALID_ARGUMENT;
  });
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t handle, unsigned* milliwatts) {
  return on_card(handle, [&](const Card& card, auto&&...) { return give(milliwatts, card.sensors.watts, 1000); });
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t handle, nvmlClockType_t clock, unsigned* mhz) {
  return on_card(handle, [&](const Card& card, auto&&...) {
    return clock == NVML_CLOCK_SM ? give(mhz, card.sensors.clock_mhz) : NVML_ERROR_INVALID_ARGUMENT;
  });
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t handle, unsigned* count, nvmlProcessInfo_t* list) {
  return on_card(handle, [&](const Card& card, const Boot& boot, std::size_t index) {
    const unsigned capacity = *count;
    *count = card.other_processes + (boot.counters[index].bytes_held != 0 ? 1 : 0);
    if (capacity < *count) return NVML_ERROR_INSUFFICIENT_SIZE;
    // This process comes last, if it has the card open.
    const unsigned self = getpid() + (boot.in_container ? 1000 : 0);
    for (unsigned i = 0; i < *count; ++i) list[i] = {.pid = self + card.other_processes - i};
    return NVML_SUCCESS;
  });
}
