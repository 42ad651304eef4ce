#pragma once

// Runs one operator's tile program on its own, with no graph and no session.

#include <optional>
#include <vector>

#include "omlite/backend/profiles/profile.h"
#include "omlite/ops/op.h"

namespace omlite::test {

/// f32 values from -1 to 1 that depend on the shape and the seed alone.
Tensor Noise(const Shape& shape, int seed = 1);

/// A layout of `shape` whose rows have gaps between them.
Layout Gapped(const Shape& shape);

struct KernelCase {
  ops::Op op;
  ops::Tensors inputs;
  std::vector<size_t> constants;  ///< The inputs that are known at conversion.
  /// For inputs, then the output; dense where left out. The operator must accept them.
  std::vector<std::optional<Layout>> layouts;
  std::optional<size_t>
      overwritten;          ///< The input whose bytes the output takes, if the operator allows that.
  float tolerance = 2e-6F;  ///< As a share of the largest expected magnitude.
  /// In its place: how far each f32 may be, in its own last place. Results that are equal have the same sign.
  std::optional<int> ulps;
};

/// Checks that the program gives the reference result and writes nothing else, on every SIMD target, and
/// that check mode finds no fault in it.
void CheckKernel(const KernelCase& test, const Profile& profile);
/// On `host`, on the small profile that stages, and on the chips whose sums go straight to the Vector unit.
void CheckKernel(const KernelCase& test);

}  // namespace omlite::test
