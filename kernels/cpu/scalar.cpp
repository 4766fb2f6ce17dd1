#include "kernels/cpu/scalar.hpp"

#include "kernels/cpu/hash.hpp"

namespace quarry::cpu {

void hash_scalar(const u64* first_round, u32 first, u64* out) { Sponge<Scalar>::hash(first_round, first, out); }

}  // namespace quarry::cpu
