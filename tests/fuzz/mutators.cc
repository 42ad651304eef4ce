#include "omlite/tests/fuzz/mutators.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "omlite/backend/aicpu/elements.h"

namespace omlite::fuzz {
namespace {

std::vector<std::string> LinesOf(std::string_view text) {
  std::vector<std::string> lines(1);
  for (const char letter : text) {
    if (letter == '\n') {
      lines.emplace_back();
    } else {
      lines.back() += letter;
    }
  }
  return lines;
}

void VaryNumberIn(std::string& line, Dice& dice) {
  constexpr const char* kDigits = "0123456789";
  const size_t digit = line.find_first_of(kDigits, dice.Below(std::ssize(line)));
  if (digit == std::string::npos) return;
  const size_t start = line.find_last_not_of(kDigits, digit) + 1;
  int64_t value = 0;
  const char* end = std::from_chars(&line[start], line.data() + line.size(), value).ptr;
  line.replace(start, end - &line[start], std::to_string(dice.Vary(value)));
}

/// The word at a random place, or an empty one between two.
std::string_view AnyWordOf(std::string_view text, Dice& dice) {
  constexpr const char* kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  const size_t end = std::min(text.find_first_not_of(kLetters, dice.Below(std::ssize(text))), text.size());
  text = text.substr(0, end);
  return text.substr(text.find_last_not_of(kLetters) + 1);
}

}  // namespace

int64_t Dice::Vary(int64_t value) {
  // Sizes of tens of millions are legal, and only slow.
  constexpr int kEdgeBits[] = {3, 4, 5, 6, 7, 8, 10, 13, 16, 20, 30, 31, 32, 33, 40, 62, 63};
  const auto bits = static_cast<uint64_t>(value);
  switch (Below(8)) {
    case 0:
      return 0;
    case 1:
      return static_cast<int64_t>(OneIn(2) ? bits + 1 : bits - 1);
    case 2:
      return static_cast<int64_t>(OneIn(2) ? bits * 2 : 0 - bits);
    case 3:
      return Below(7) - 3;
    case 4:
      return Below(40);
    case 5:
      return 1 + Below(4);
    default: {
      const uint64_t edge = (uint64_t{1} << Pick(kEdgeBits)) + Below(3) - 1;
      return static_cast<int64_t>(OneIn(4) ? 0 - edge : edge);
    }
  }
}

double Dice::Real() {
  using Limits = std::numeric_limits<float>;
  constexpr double kEdges[] = {
      0.5, 1e-3, 1e-30, 1e-44, 1e10, Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  return OneIn(2) ? static_cast<double>(Vary(1)) : Pick(kEdges) * (OneIn(3) ? -1 : 1);
}

Tensor Dice::Values(const TensorType& type) {
  Tensor tensor(type);
  const aicpu::TensorView view{type.dtype, type.shape, tensor.mutable_bytes().data()};
  const int64_t rarity = 1 + Below(type.count());
  for (int64_t index = 0; index < type.count(); ++index) {
    if (IsFloat(type.dtype)) {
      aicpu::StoreOne(view, index, OneIn(rarity) ? Real() : 1);
    } else {
      aicpu::StoreOne(view, index, OneIn(rarity) ? Vary(1) : 1);
    }
  }
  return tensor;
}

void Dice::VaryOne(std::span<int64_t* const> numbers) {
  if (numbers.empty()) return;
  int64_t& chosen = *Pick(numbers);
  const int64_t before = chosen;
  chosen = Vary(before);
  if (OneIn(2)) return;
  const bool all = OneIn(2);
  for (int64_t* number : numbers) {
    if (*number == before && (all || OneIn(2))) *number = chosen;
  }
}

std::string MutateText(std::string_view input, std::string_view other, Dice& dice) {
  std::vector<std::string> lines = LinesOf(input);
  if (!other.empty()) {
    lines.insert(lines.begin() + 1 + dice.Below(std::ssize(lines)), dice.Pick(LinesOf(other)));
  } else if (dice.OneIn(4)) {
    dice.Rearrange(lines);
  } else if (dice.OneIn(2)) {
    std::string& line = dice.Pick(lines);
    const std::string_view word = AnyWordOf(line, dice);
    line.replace(word.data() - line.data(), word.size(), AnyWordOf(input, dice));
  } else {
    VaryNumberIn(dice.Pick(lines), dice);
  }
  std::string text;
  for (const std::string& line : lines) text += (&line == lines.data() ? "" : "\n") + line;
  return text;
}

}  // namespace omlite::fuzz
