#include "kernels/cpu/avx2.hpp"

#include "kernels/cpu/hash.hpp"

namespace quarry::cpu {

void hash_avx2(const u64* first_round, u32 first, u64* out) { Sponge<Packed<Avx2>>::hash(first_round, first, out); }

}  // namespace quarry::cpu
