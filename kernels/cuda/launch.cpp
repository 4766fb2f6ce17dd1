#include "kernels/cuda/launch.hpp"

#include <algorithm>

#include "kernels/cuda/external.cuh"
#include "kernels/poseidon2.hpp"

namespace quarry::cuda {

void set_line(Launch& launch, const NonceLine& line) {
  State fixed = line.first_round();
  std::ranges::transform(fixed, launch.first_round, &Felt::value);
  fixed[kRisingLane] = fixed[kFallingLane] = 0;
  fixed = quarry::external_layer(fixed);
  for (std::size_t i = 0; i < kWidth; ++i) fixed[i] += kFullConstants[1][i];
  launch.first_layer = layer_constants(fixed);
}

}  // namespace quarry::cuda
