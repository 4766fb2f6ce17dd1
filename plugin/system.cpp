// The real machine.
#include <openssl/crypto.h>

#include <cstdlib>

#include "plugin/supervisor/cpu_budget.hpp"
#include "plugin/supervisor/environment.hpp"

namespace quarry {

Environment make_environment() {
  // The host may call exit while workers draw prefixes, and OpenSSL must not be torn down under them.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  const char* cuda_kernel = std::getenv("MINER_CUDA_KERNEL");
  return {.engines = {{EngineKind::kCuda, make_cuda_engine()},
                      {EngineKind::kVulkan, make_vulkan_engine()},
                      {EngineKind::kCpu, make_cpu_engine()}},
          .sensors = make_sensors(),
          .cpus = effective_cpus(),
          .cuda_kernel = cuda_kernel != nullptr ? cuda_kernel : ""};
}

}  // namespace quarry
