#pragma once

// Changes that keep a file's structure, so that they get past its parser to the checks behind it.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/base/tensor.h"
#include "omlite/models/writer.h"

namespace omlite::fuzz {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  /// From 0 to count - 1, or 0 if that is none.
  int64_t Below(int64_t count) { return count <= 0 ? 0 : static_cast<int64_t>(engine_() % count); }
  bool OneIn(int64_t count) { return Below(count) == 0; }
  /// `items` is not empty.
  auto& Pick(auto&& items) { return items[Below(std::ssize(items))]; }

  /// A neighbour of `value`, a small number, or one at the edge of a type or a limit.
  int64_t Vary(int64_t value);
  double Real();
  /// Ones, with some results of Vary or Real among them.
  Tensor Values(const TensorType& type);
  /// Varies one of the numbers. Sizes must often agree, so at times all that equal it change too.
  void VaryOne(std::span<int64_t* const> numbers);

  /// Removes an item or repeats one, or exchanges two.
  template <typename T>
  void Rearrange(std::vector<T>& items) {
    if (items.empty()) return;
    const int64_t way = Below(3);
    if (way == 0) items.erase(items.begin() + Below(std::ssize(items)));
    if (way == 1) items.insert(items.begin() + Below(std::ssize(items) + 1), T(Pick(items)));
    if (way == 2) std::swap(Pick(items), Pick(items));
  }

 private:
  std::mt19937_64 engine_;
};

/// Changes one variable, step or guard of a plan that has variables, or one use of an entry of its table.
void ForgeSizes(om::Plan& plan, Dice& dice);

// Each gives a changed file, or nothing if `input` does not parse. `other` is a file to take parts from, and
// may be empty.

std::string MutateOm(std::string_view input, std::string_view other, Dice& dice);
std::string MutateOnnx(std::string_view input, std::string_view other, Dice& dice);
/// Varies a number, replaces a word by another, rearranges the lines, or takes a line from `other`.
std::string MutateText(std::string_view input, std::string_view other, Dice& dice);

}  // namespace omlite::fuzz
