#include "kernels/cpu/catalog.hpp"

namespace quarry::cpu {

std::vector<Kernel> supported_kernels() {
  __builtin_cpu_init();
  std::vector<Kernel> kernels;
  if (__builtin_cpu_supports("avx512f")) kernels.push_back({"cpu-avx512", hash_avx512});
  if (__builtin_cpu_supports("avx2")) kernels.push_back({"cpu-avx2", hash_avx2});
  kernels.push_back({"cpu-scalar", hash_scalar});
  return kernels;
}

}  // namespace quarry::cpu
