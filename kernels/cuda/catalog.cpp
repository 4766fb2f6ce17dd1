#include "kernels/cuda/catalog.hpp"

namespace quarry::cuda {

std::vector<Kernel> kernels_for(int architecture) {
  if (architecture < 75) return {};
  return {{"cuda-loop", "256", "quarry_loop", 256, 0, nullptr}, {"cuda", "256", "quarry_unrolled", 256, 0, nullptr}};
}

}  // namespace quarry::cuda
