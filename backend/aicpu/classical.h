#pragma once

// The kernels of classical models. The operators of the same names say what they mean.

#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// The u32 words of a tree's node, as stored in offline models. Steps only lead forward, so every walk ends.
enum TreeNodeWord : uint8_t {
  kNodeFeature,
  kNodeStepIfAtMost,  ///< How many nodes further on the child is. Both steps of a leaf are 0.
  kNodeStepIfAbove,
  kNodeThreshold,  ///< Its bits, in one word or two. For a leaf, the place of its first weight.
};

/// The u32 words of a tree, as stored in offline models.
enum TreeWord : uint8_t {
  kTreeRoot,
  kTreeDepth,        ///< No walk takes more steps.
  kTreeFirstTarget,  ///< Each of its leaves has a weight for each of these targets.
  kTreeTargets,
  kTreeWords,
};

inline int64_t WordsOfTreeNode(DataType features) { return kNodeThreshold + (SizeOf(features) / 4); }

/// x[N, F] of f32 or f64, trees u32[T, kTreeWords], nodes u32[M, words], nan_is_above bool[M], weights f64[W]
/// -> totals f64[N, C]. `ints`: the Reduction (sum, max or min).
extern const Kernel kWalkTreesKernel;
/// f32[N, C * (C - 1) / 2] -> f32[N, C], scratch f64[C + 2, C].
extern const Kernel kCouplePairsKernel;

}  // namespace omlite::aicpu
