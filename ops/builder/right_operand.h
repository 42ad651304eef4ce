#pragma once

#include <optional>

#include "omlite/ops/builder/kernel_builder.h"

namespace omlite::ops {

/// Matrices [batch..., depth, cols] in global memory, as right operands. Known ones are put in panels now.
class RightOperand {
 public:
  RightOperand(KernelBuilder& k, const GlobalTensor& matrices);

  /// Whether the Cube takes it as it is.
  bool is_ready() const { return is_ready_; }
  /// An axis of size 1 broadcasts.
  Tile At(const Scalars& index) const;

 private:
  GlobalTensor matrices_;
  std::optional<GlobalTensor> panels_;
  bool is_ready_ = false;
};

/// Weights that are stored as i32[panels, words], as a tile whose columns can be cut at panels.
Tile InBlocks(const GlobalTensor& stored, int64_t depth, int64_t cols);
/// `packed` has a row for each panel of a matrix with `cols` columns.
Tile InPanels(Tile packed, const Dim& cols);

}  // namespace omlite::ops
