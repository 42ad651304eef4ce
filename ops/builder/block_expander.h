#pragma once

#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/builder/packed_weights.h"

namespace omlite::ops {

/// Packed weights on a profile that lacks tunpack, where the Vector unit expands them. They are stored by
/// columns, with the two halves of a 4-bit block in the two halves of its bytes.
class BlockExpander {
 public:
  BlockExpander(KernelBuilder& k, const Packing& packing, const Tensor& stored);

  /// Writes these columns as the rows of `target`, which is in global memory, has no gaps, and ends with a
  /// block.
  void Expand(const Tile& target, const Range& cols) const;

 private:
  void ExpandBlocks(const Tile& out, const Tile& bytes, const Tile& scales, const Tile& zeros) const;

  KernelBuilder& k_;
  Packing packing_;
  // Each has a row for each block.
  Tile bytes_;
  Tile scales_;
  Tile zeros_;
};

/// Whether the profile multiplies packed weights as they lie.
bool HasBlockInstructions(const Profile& profile);

}  // namespace omlite::ops
