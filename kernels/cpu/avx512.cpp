#include "kernels/cpu/avx512.hpp"

#include "kernels/cpu/hash.hpp"

namespace quarry::cpu {

void hash_avx512(const u64* first_round, u32 first, u64* out) { Sponge<Packed<Avx512>>::hash(first_round, first, out); }

}  // namespace quarry::cpu
