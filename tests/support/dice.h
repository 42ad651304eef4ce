#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace omlite::test {

/// The standard library's distributions differ between implementations.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_((seed + 1) * 0x9e3779b97f4a7c15U) {}

  int64_t Below(int64_t limit) {
    state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
    return static_cast<int64_t>((state_ >> 33U) % std::max<int64_t>(limit, 1));
  }
  bool OneIn(int64_t odds) { return Below(odds) == 0; }
  template <typename T>
  T Among(const std::vector<T>& choices) {
    return choices[Below(std::ssize(choices))];
  }

 private:
  uint64_t state_;
};

/// OMLITE_TEST_SEED runs that one seed; OMLITE_TEST_FULL runs fifty times as many.
inline std::vector<uint64_t> Seeds(uint64_t count) {
  if (const char* one = std::getenv("OMLITE_TEST_SEED")) return {std::strtoull(one, nullptr, 10)};
  std::vector<uint64_t> seeds(std::getenv("OMLITE_TEST_FULL") != nullptr ? 50 * count : count);
  for (size_t i = 0; i < seeds.size(); ++i) seeds[i] = i;
  return seeds;
}

}  // namespace omlite::test
