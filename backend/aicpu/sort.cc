#include "omlite/backend/aicpu/sort.h"

#include <algorithm>

namespace omlite::aicpu {
namespace {

/// Sorts the places before `end`. Has no branch on the data, as one would be mispredicted about once for each
/// word.
void InsertionSort(Words words, int64_t end) {
  for (int64_t next = 1; next < words.count; ++next) {
    uint64_t carried = words[next];
    for (int64_t i = 0; i < std::min(next, end); ++i) {
      const uint64_t word = words[i];
      const uint64_t less = std::min(word, carried);
      words[i] = less;
      carried ^= word ^ less;
    }
    words[next] = carried;
  }
}

void HeapSort(Words words) {
  const auto sink = [&](int64_t node, int64_t size) {
    for (int64_t child = (2 * node) + 1; child < size; node = child, child = (2 * node) + 1) {
      if (child + 1 < size && words[child + 1] > words[child]) ++child;
      if (words[child] <= words[node]) return;
      std::swap(words[child], words[node]);
    }
  };
  for (int64_t node = words.count / 2; node-- > 0;) sink(node, words.count);
  for (int64_t size = words.count - 1; size > 0; --size) {
    std::swap(words[0], words[size]);
    sink(0, size);
  }
}

/// Moves the words below `limit` to the front, with no branch on the data, and returns their number.
int64_t Partition(Words words, uint64_t limit) {
  int64_t below = 0;
  for (int64_t i = 0; i < words.count; ++i) {
    const uint64_t word = words[i];
    words[i] = words[below];
    words[below] = word;
    below += word < limit ? 1 : 0;
  }
  return below;
}

void QuickSort(Words words, int64_t first, int64_t end, int splits_left) {
  constexpr int64_t kFew = 12;
  while (first < words.count && end > 0) {
    if (words.count <= kFew) return InsertionSort(words, end);
    if (splits_left-- == 0) return HeapSort(words);
    const int64_t quarter = words.count / 4;
    const uint64_t a = words[quarter];
    const uint64_t b = words[2 * quarter];
    const uint64_t pivot = std::max(std::min(a, b), std::min(std::max(a, b), words[3 * quarter]));
    int64_t split = Partition(words, pivot);
    if (split > 0) {
      QuickSort(words.Part(0, split), first, end, splits_left);
    } else {  // The pivot is the least word, and its copies need no sorting.
      split = pivot == UINT64_MAX ? words.count : Partition(words, pivot + 1);
      if (split == words.count) return;
    }
    words = words.Part(split, words.count);
    first -= split;
    end -= split;
  }
}

}  // namespace

void SortPlaces(Words words, int64_t first, int64_t end) {
  QuickSort(words, first, end, 2 * static_cast<int>(std::bit_width(static_cast<uint64_t>(words.count))));
}

}  // namespace omlite::aicpu
