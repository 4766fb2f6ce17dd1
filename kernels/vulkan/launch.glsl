// The shaders' side of launch.hpp. A 64-bit word is a uvec2, low half first.

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const bool kCompact = false;

layout(push_constant, std430) uniform Launch {
  uvec2 first_round[kWidth];
  uvec2 threshold;
  uint first;
  uint count;
}
launch;

struct Hit {
  uint nonce;
  uvec2 top_bits;
};

layout(binding = 1, std430) buffer Report {
  uint found;
  Hit hits[kMaxHits];
}
report;
