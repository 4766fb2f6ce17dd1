#include <rapidjson/document.h>

#include "kernels/hex.hpp"
#include "kernels/nonce_line.hpp"
#include "kernels/poseidon2.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/test.hpp"

using namespace quarry;
using test::has;

namespace {

const std::string kLargestDifficulty =
    "134078079299425970995740249982058461274793658205923933777235614437217640300735469768018742981669034276900318581864"
    "86"
    "050853753882811946569946433649006084095";

State state_of(const rapidjson::Value& lanes) {
  State state;
  for (unsigned i = 0; i < kWidth; ++i) state[i] = std::stoull(lanes[i].GetString(), nullptr, 16);
  return state;
}

void check_vector(const std::string& kind, const rapidjson::Value& vector) {
  const auto text = [&](const char* key) { return std::string(vector[key].GetString()); };
  if (kind == "permutation") {
    CHECK(permute(state_of(vector["input"])) == state_of(vector["output"]));
  } else if (kind == "hash256") {
    std::vector<u8> input(text("input").size() / 2);
    from_hex(text("input"), input);
    CHECK(to_hex(hash_bytes(input)).substr(0, 64) == text("hash"));
  } else if (kind == "pow_hash") {
    CHECK(to_hex(pow_hash(from_hex<PreHash>(text("pre_hash")), from_hex<Seal>(text("seal")))) == text("hash"));
  } else if (kind == "target") {
    CHECK(to_hex(Difficulty::from_decimal(text("difficulty")).target()) == text("target"));
  } else {
    REQUIRE(kind == "validity");
    bool valid = false;
    try {
      const auto seal = from_hex<Seal>(text("seal"));
      const Hash target = Difficulty::from_decimal(text("difficulty")).target();
      valid = wins(seal, pow_hash(from_hex<PreHash>(text("pre_hash")), seal), target);
    } catch (const std::invalid_argument&) {
      valid = false;
    }
    CHECK(valid == vector["valid"].GetBool());
  }
}

}  // namespace

TEST_CASE("field arithmetic agrees with wide integers at every carry edge") {
  const auto words = test::edge_words(100);
  for (const u64 a : words) {
    for (const u64 b : words) {
      CAPTURE(a, b);
      REQUIRE((Felt(a) + b).value() == static_cast<u64>((u128{a} + b) % kModulus));
      REQUIRE((Felt(a) - b).value() == static_cast<u64>((u128{a} + 2 * u128{kModulus} - b) % kModulus));
      REQUIRE((Felt(a) * b).value() == static_cast<u64>(u128{a} * b % kModulus));
      REQUIRE(Felt::reduce(u128{a} << 64 | b).value() == static_cast<u64>((u128{a} << 64 | b) % kModulus));
    }
    if (Felt(a) != 0) REQUIRE(inverse(a) * a == 1);
  }
}

TEST_CASE("the hash gives every public known answer") {
  if (!std::filesystem::exists(test::shared_folder())) return test::skip("there is no ../shared folder");
  rapidjson::Document document;
  document.Parse(test::read_file(test::shared_folder() / "reference/vectors.json").c_str());
  REQUIRE(document["groups"].Size() >= 5);
  for (const auto& group : document["groups"].GetArray()) {
    for (const auto& vector : group["vectors"].GetArray()) check_vector(group["kind"].GetString(), vector);
  }
}

TEST_CASE("difficulty runs from 1 to 2^512 - 1") {
  CHECK(to_hex(Difficulty(1).target()) == std::string(128, 'f'));
  CHECK(to_hex(Difficulty(131072).target()) == "00007" + std::string(123, 'f'));
  CHECK(to_hex(Difficulty::from_decimal(kLargestDifficulty).target()) == std::string(127, '0') + "1");
  CHECK(Difficulty::from_decimal(kLargestDifficulty).decimal() == kLargestDifficulty);
  CHECK(Difficulty::from_decimal("010") == Difficulty(10));
  CHECK(Difficulty(99'999'999'999).approximate() == 99'999'999'999.0);

  std::string too_large = kLargestDifficulty;
  too_large.back() = '6';
  CHECK_THROWS_WITH(Difficulty::from_decimal(too_large), has("at most 2^512 - 1"));
  CHECK_THROWS_WITH(Difficulty(0), has("at least 1"));
  for (const char* bad : {"", "-1", "0x10", "1.5"}) CHECK_THROWS_WITH(Difficulty::from_decimal(bad), has("decimal"));
}

TEST_CASE("a hash equal to the target loses, and so does the zero seal") {
  const Seal seal{{1}};
  const Hash hash = pow_hash({}, seal);
  Hash above = hash;
  REQUIRE(++above.back() != 0);
  CHECK_FALSE(wins(seal, hash, hash));
  CHECK(wins(seal, hash, above));
  CHECK_FALSE(wins(Seal{}, hash, above));
}

TEST_CASE("bad hex is refused with its cause") {
  CHECK(from_hex<PreHash>("0xAb" + std::string(62, '0')) == PreHash{{0xab}});
  CHECK_THROWS_WITH(from_hex<PreHash>("abcd"), has("expected 64 hex digits, found 4"));
  CHECK_THROWS_WITH(from_hex<PreHash>("abxd"), has("character 3"));
}

TEST_CASE("a nonce line moves two lanes of the first round, from one end to the other") {
  const PreHash pre_hash{{1, 2, 3}};
  const SealPrefix prefix{{4, 5, 6}};
  const NonceLine line(pre_hash, prefix);
  const State midstate = permute(add_block(permute(add_block({}, pre_hash)), prefix));

  for (const u32 nonce : {0u, 1u, 77'777'777u, kLineLength - 1}) {
    const Seal seal = line.seal(nonce);
    CHECK(line.exact_top_bits(nonce) == top_bits(pow_hash(pre_hash, seal)));

    State outputs = line.first_round();
    outputs[kRisingLane] = sbox(outputs[kRisingLane] + u64{kLaneStep} * nonce);
    outputs[kFallingLane] = sbox(outputs[kFallingLane] - u64{kLaneStep} * nonce);
    const State mixed = external_layer(add_block(midstate, std::span<const u8, 64>(seal).last<32>()));
    for (std::size_t i = 0; i < kWidth; ++i) CHECK(outputs[i] == sbox(mixed[i] + kFullConstants[0][i]));
  }
}
