#include "plugin/engines/cuda/driver.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "plugin/engines/engine.hpp"

namespace quarry::cuda {
namespace {

/// Any 13.x driver runs machine code from any 13.x Toolkit.
constexpr int kOldestVersion = 13000;
constexpr int kOldestRelease = 580;

std::string version_text(int version) { return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10); }

SharedLibrary load_library() {
  try {
    return SharedLibrary("libcuda.so.1");
  } catch (const LibraryError& error) {
    throw EngineError(fmt::format("no NVIDIA driver was found ({})", error.what()));
  }
}

int checked_version(const SharedLibrary& library) {
  int version = 0;
  const auto get_version = library.find<decltype(&cuDriverGetVersion)>("cuDriverGetVersion");
  if (get_version == nullptr || get_version(&version) != CUDA_SUCCESS) {
    throw EngineError("libcuda.so.1 does not give its version: it is not a working NVIDIA driver");
  }
  if (version < kOldestVersion) {
    throw EngineError(fmt::format("the NVIDIA driver is too old: it has {}, and {} is needed (driver {} or later)",
                                  version_text(version), version_text(kOldestVersion), kOldestRelease));
  }
  return version;
}

/// The errors after which, by cuda.h, CUDA works again only in a new process.
bool is_sticky(CUresult result) {
  switch (result) {
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
      return true;
    default:
      return false;
  }
}

/// What to do about an error, where the driver's words do not say.
std::string_view advice(CUresult result) {
  switch (result) {
    case CUDA_ERROR_NO_DEVICE:
      return std::getenv("CUDA_VISIBLE_DEVICES") != nullptr ? "; CUDA_VISIBLE_DEVICES is set, and may hide the cards"
                                                            : "";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
      return "; after a driver update, reboot";
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
      return "; this build has no code for the card's architecture";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return "; this card needs a driver as new as the Toolkit that built Quarry";
    default:
      return "";
  }
}

}  // namespace

Driver::Driver() : library_(load_library()), version_(checked_version(library_)) { cuInit(0); }

std::string Driver::description() const {
  // The driver API gives only its CUDA version, which many releases share.
  std::string release;
  std::ifstream("/sys/module/nvidia/version") >> release;
  return fmt::format("NVIDIA {}{}{}", release, release.empty() ? "" : ", ", version_text(version_));
}

void* Driver::require(const char* symbol) const {
  try {
    return library_.require<void*>(symbol);
  } catch (const LibraryError& error) {
    throw EngineError(error.what());
  }
}

void Driver::fail(const char* function, CUresult result) const {
  const auto lookup = [result](const auto& get, const std::string& otherwise) {
    const char* text = nullptr;
    return get.unchecked(result, &text) == CUDA_SUCCESS && text != nullptr ? text : otherwise;
  };
  throw EngineError(fmt::format("{}: {} ({}){}", function, lookup(cuGetErrorString, "unknown error"),
                                lookup(cuGetErrorName, std::to_string(result)), advice(result)),
                    is_sticky(result) ? EngineError::Scope::kProcess : EngineError::Scope::kDevice);
}

int Card::attribute(CUdevice_attribute which) const {
  int value = 0;
  driver_.cuDeviceGetAttribute(&value, which, handle_);
  return value;
}

int Card::architecture() const {
  return 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

}  // namespace quarry::cuda
