#include "omlite/graph/permutation.h"

#include <numeric>

namespace omlite {

Ints IdentityPermutation(size_t rank) {
  Ints perm(rank);
  std::iota(perm.begin(), perm.end(), 0);
  return perm;
}

Ints InversePermutation(const Ints& perm) {
  Ints inverse(perm.size());
  for (size_t axis = 0; axis < perm.size(); ++axis) inverse[perm[axis]] = static_cast<int64_t>(axis);
  return inverse;
}

bool KeepsOrder(const Dims& shape, const Ints& perm) {
  int64_t previous = -1;
  for (const int64_t axis : perm) {
    if (shape[axis] == 1) continue;
    if (axis < previous) return false;
    previous = axis;
  }
  return true;
}

}  // namespace omlite
