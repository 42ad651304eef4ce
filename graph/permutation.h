#pragma once

// Permutations as a Transpose holds them: axis i of the result is axis perm[i] of the input.

#include <cstddef>

#include "omlite/base/value_type.h"

namespace omlite {

Ints IdentityPermutation(size_t rank);
Ints InversePermutation(const Ints& perm);
/// Element i is values[perm[i]]. Applied to a permutation, it gives that one followed by `perm`.
template <typename List>
List Permute(const List& values, const Ints& perm) {
  List result;
  result.reserve(perm.size());
  for (const int64_t axis : perm) result.push_back(values[axis]);
  return result;
}
/// Whether transposing `shape` moves only axes of size 1, and so leaves the elements in their order.
bool KeepsOrder(const Dims& shape, const Ints& perm);

}  // namespace omlite
