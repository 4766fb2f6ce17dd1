#include "kernels/cuda/catalog.hpp"

#include "kernels/cuda/shapes.hpp"

namespace quarry::cuda {

std::vector<Kernel> kernels_for(int architecture) {
  if (architecture < 75) return {};
  std::vector<Kernel> kernels = {
      {"cuda-loop", "256", "quarry_loop", 256, 0, nullptr},
      {"cuda-loop", "768", "quarry_loop", kLoopThreads, 0, nullptr},
      {"cuda", "256", "quarry_unrolled", 256, 0, nullptr},
      {"cuda", "896", "quarry_unrolled", kUnrolledThreads, 0, nullptr},
  };
  if (architecture >= 80) {
    // Data-centre cards have about four times the int8 rate of the others, a multiprocessor.
    const bool strong_matrix_unit = architecture == 80 || architecture / 10 == 9 || architecture / 10 == 10;
    kernels.insert(strong_matrix_unit ? kernels.begin() : kernels.end(),
                   {"cuda-matrix", "512", "quarry_matrix", kMatrixThreads, kMatrixSharedBytes, matrix_table});
  }
  if (architecture == 90) {
    kernels.insert(kernels.begin(),
                   {"cuda-wgmma", "768", "quarry_wgmma", kWgmmaThreads, kWgmmaSharedBytes, matrix_table});
  }
  return kernels;
}

}  // namespace quarry::cuda
