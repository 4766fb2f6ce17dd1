#include "kernels/pow.hpp"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <stdexcept>
#include <vector>

#include "kernels/poseidon2.hpp"

namespace quarry {
namespace {

using boost::multiprecision::uint512_t;

uint512_t to_integer(const std::array<u8, 64>& big_endian) {
  uint512_t value;
  for (const u8 byte : big_endian) value = value << 8 | byte;
  return value;
}

std::array<u8, 64> to_big_endian(uint512_t value) {
  std::array<u8, 64> bytes{};
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, value >>= 8) *byte = static_cast<u8>(value & 0xff);
  return bytes;
}

/// Writes the first four lanes, little-endian.
void squeeze(const State& state, std::span<u8, 32> out) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<u8>(state[i / 8].value() >> 8 * (i % 8));
}

}  // namespace

Difficulty::Difficulty(u64 value) : Difficulty(from_big_endian(to_big_endian(value))) {}

Difficulty Difficulty::from_big_endian(std::span<const u8, 64> bytes) {
  Difficulty difficulty;
  std::ranges::copy(bytes, difficulty.bytes_.begin());
  if (difficulty == Difficulty{}) throw std::invalid_argument("a difficulty must be at least 1, and this one is 0");
  return difficulty;
}

Difficulty Difficulty::from_decimal(std::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789") != std::string_view::npos) {
    throw std::invalid_argument("a difficulty is a whole number in decimal digits");
  }
  uint512_t value;
  for (const char character : text) {
    const auto digit = static_cast<unsigned>(character - '0');
    if (value > (~uint512_t{} - digit) / 10) throw std::invalid_argument("a difficulty is at most 2^512 - 1");
    value = value * 10 + digit;
  }
  return from_big_endian(to_big_endian(value));
}

std::string Difficulty::decimal() const { return to_integer(bytes_).str(); }

double Difficulty::approximate() const {
  double value = 0;
  for (const u8 byte : bytes_) value = value * 256 + byte;
  return value;
}

Hash Difficulty::target() const { return {to_big_endian(~uint512_t{} / to_integer(bytes_))}; }

State add_block(State state, std::span<const u8, 4 * kRate> block) {
  for (std::size_t i = 0; i < block.size(); ++i) state[i / 4] += u64{block[i]} << 8 * (i % 4);
  return state;
}

Hash hash_bytes(std::span<const u8> bytes) {
  // A byte 1 ends the bytes and zeros fill its word; then a word 1 ends the words and zeros fill its block.
  constexpr std::size_t kBlock = 4 * kRate;
  const std::size_t end_of_words = bytes.size() / 4 * 4 + 4;
  std::vector<u8> padded(end_of_words / kBlock * kBlock + kBlock);
  std::ranges::copy(bytes, padded.begin());
  padded[bytes.size()] = padded[end_of_words] = 1;

  State state{};
  for (std::size_t at = 0; at < padded.size(); at += kBlock) {
    state = permute(add_block(state, std::span(padded).subspan(at).first<kBlock>()));
  }
  Hash hash{};
  squeeze(state, std::span<u8, 64>(hash).first<32>());
  squeeze(permute(state), std::span<u8, 64>(hash).last<32>());
  return hash;
}

Hash pow_hash(const PreHash& pre_hash, const Seal& seal) {
  std::array<u8, 96> input{};
  std::ranges::copy(seal, std::ranges::copy(pre_hash, input.begin()).out);
  return hash_bytes(input);
}

u64 top_bits(const Hash& hash) {
  u64 top = 0;
  for (std::size_t i = 0; i < 8; ++i) top = top << 8 | hash[i];
  return top;
}

bool wins(const Seal& seal, const Hash& hash, const Hash& target) { return hash < target && seal != Seal{}; }

}  // namespace quarry
