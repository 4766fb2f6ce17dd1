#include "kernels/cuda/matrix_table.hpp"

#include <cstring>
#include <stdexcept>

#include "kernels/poseidon2.hpp"

namespace quarry::cuda {
namespace {

constexpr std::size_t kWindowSize = 4 * kWindowSlots;

/// A linear form of the values that no linear step yields: the twelve inputs, each round's S-box output, and 1.
using Form = std::array<Felt, kWidth + kPartialRounds + 1>;
using Lanes = std::array<Form, kWidth>;
using Window = std::array<Form, kWindowSize>;
/// A coefficient for each element of the window.
using Weights = std::array<Felt, kWindowSize>;

constexpr Form variable(std::size_t index) {
  Form form{};
  form.at(index) = 1;
  return form;
}

constexpr Form kOne = variable(kWidth + kPartialRounds);

/// a + factor b.
template <class Vector>
Vector plus(Vector a, Felt factor, const Vector& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

/// Lane 0 becomes the S-box's `output`, and the internal layer follows.
void finish_round(Lanes& lanes, const Form& output) {
  lanes[0] = output;
  Form sum{};
  for (const Form& lane : lanes) sum = plus(sum, 1, lane);
  for (std::size_t i = 0; i < kWidth; ++i) lanes[i] = plus(sum, kDiagonal[i], lanes[i]);
}

/// Rewrites forms in terms of a window's elements, by Gaussian elimination.
class WindowBasis {
 public:
  explicit WindowBasis(const Window& window) {
    for (std::size_t i = 0; i < kWindowSize; ++i) {
      Row row{.form = window[i]};
      row.weights[i] = 1;
      eliminate(row);
      const auto* pivot = std::ranges::find_if(row.form, [](Felt x) { return x != 0; });
      if (pivot == row.form.end()) continue;
      const Felt scale = -inverse(*pivot);
      rows_.push_back({plus({}, scale, row.form), plus({}, scale, row.weights), pivot - row.form.begin()});
    }
  }

  Weights express(const Form& form) const {
    Row rest{.form = plus({}, -Felt(1), form)};
    eliminate(rest);
    if (rest.form != Form{}) throw std::logic_error("the window does not determine the state of the partial rounds");
    return rest.weights;
  }

 private:
  /// The window's elements with these weights make this form. It has -1 at its pivot, and 0 at all earlier rows'
  /// pivots.
  struct Row {
    Form form{};
    Weights weights{};
    std::ptrdiff_t pivot = 0;
  };

  void eliminate(Row& target) const {
    for (const Row& row : rows_) {
      const Felt factor = target.form[row.pivot];
      target.form = plus(target.form, factor, row.form);
      target.weights = plus(target.weights, factor, row.weights);
    }
  }

  std::vector<Row> rows_;
};

/// Appends the tiles of the forms that `step` takes of the window.
template <std::size_t Count>
void append_step(std::vector<std::byte>& table, Window& window, const Step& step,
                 const std::array<Form, Count>& forms) {
  const std::size_t one = 4 * step.slot_of_one;
  window[one] = kOne;
  const WindowBasis basis(window);
  for (const Form& form : forms) {
    const Weights weights = basis.express(form);
    FormTiles tiles{};
    for (std::size_t byte = 0; byte < 8 * kWindowSize; ++byte) {
      if (byte / 8 == one && byte % 8 != 0) continue;  // Left over from the element that the 1 replaced.
      const u64 coefficient = (weights[byte / 8] * (u64{1} << 8 * (byte % 8))).value();
      for (std::size_t column = 0; column < 8; ++column) {
        tiles[byte / 32].bytes[byte / 16 % 2][column][byte % 16] = static_cast<u8>(coefficient >> 8 * column);
      }
    }
    table.resize(table.size() + sizeof tiles);
    std::memcpy(&table[table.size() - sizeof tiles], tiles, sizeof tiles);
  }
}

}  // namespace

std::vector<std::byte> matrix_table() {
  Window window{};
  Lanes lanes{};
  for (std::size_t column = 0; column < kWidth; ++column) {
    window[column] = variable(column);
    for (std::size_t row = 0; row < kWidth; ++row) lanes[row][column] = external_entry(row, column);
  }

  // A pair's second S-box input holds y0 times this. Dividing it out scales that S-box's output by a known factor.
  const Felt gain = kDiagonal[0] + 1;
  std::vector<std::byte> table;
  for (int pair = 0; pair < kPairs; ++pair) {
    const Step step = window_step(pair);
    const std::size_t round = step.first_form;
    const Form y0 = variable(kWidth + round), y1 = variable(kWidth + round + 1);
    const Form x0 = plus(lanes[0], kPartialConstants[round], kOne);
    finish_round(lanes, y0);
    const Form x1 = plus({}, inverse(gain), plus(lanes[0], kPartialConstants[round + 1], kOne));
    finish_round(lanes, plus({}, sbox(gain), y1));

    append_step(table, window, step, std::array{x0, plus(x1, -Felt(1), y0)});
    std::ranges::copy(std::array{x0, y0, x1, y1}, window.begin() + 4 * step.next_slot);
  }
  for (std::size_t i = 0; i < kWidth; ++i) lanes[i] = plus(lanes[i], kFullConstants[kHalfRounds][i], kOne);
  append_step(table, window, window_step(kPairs), lanes);
  return table;
}

}  // namespace quarry::cuda
