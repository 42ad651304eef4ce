#pragma once

// Permutations as a Transpose holds them: axis i of the result is axis perm[i] of the input.

#include <cstddef>

#include "omlite/base/tensor.h"

namespace omlite {

Ints IdentityPermutation(size_t rank);
Ints InversePermutation(const Ints& perm);
/// Element i is values[perm[i]]. Applied to a permutation, it gives that one followed by `perm`.
Ints Permute(const Ints& values, const Ints& perm);
/// Whether transposing `shape` moves only axes of size 1, and so leaves the elements in their order.
bool KeepsOrder(const Shape& shape, const Ints& perm);

}  // namespace omlite
