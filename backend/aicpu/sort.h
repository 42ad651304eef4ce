#pragma once

// Selection and sorting of 64-bit words, in place and in n log n at worst. A caller packs a key above a
// position, so that a comparison reads nothing else.

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace omlite::aicpu {

/// An integer that orders floats as their values do. The two zeros are equal, and NaN is above every number.
template <typename Float>
auto OrderKey(Float value) {
  using Key = std::conditional_t<sizeof(Float) == 4, int32_t, int64_t>;
  constexpr Key kMost = std::numeric_limits<Key>::max();
  const auto bits = std::bit_cast<Key>(value);
  const Key magnitude = bits & kMost;
  const Key key = bits < 0 ? -magnitude : magnitude;
  return magnitude > std::bit_cast<Key>(std::numeric_limits<Float>::infinity()) ? kMost : key;
}

/// A word whose high bits are the less, the greater the key is.
template <typename Key>
uint64_t DescendingWord(Key key) {
  return static_cast<uint64_t>(key ^ std::numeric_limits<Key>::max()) << (64 - (8 * sizeof(Key)));
}

struct Words {
  uint64_t* data;
  int64_t count;
  int64_t stride = 1;

  uint64_t& operator[](int64_t index) const { return data[index * stride]; }
  Words Part(int64_t first, int64_t end) const { return {data + (first * stride), end - first, stride}; }
};

/// Gives the places from `first` up to `end` the words that a full ascending sort would. No word before them
/// is then greater, and none after them is less.
void SortPlaces(Words words, int64_t first, int64_t end);

}  // namespace omlite::aicpu
