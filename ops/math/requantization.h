#pragma once

#include <optional>
#include <vector>

#include "omlite/ops/builder/axes.h"
#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/math/expression.h"

namespace omlite::ops {

/// The front of an integer product's epilogue as one taffine: up to the first Quantize, with its constants
/// multiplied out, or all of an epilogue that taffine computes as it is written.
class Requantization {
 public:
  /// Nothing if `expression` starts with no such chain. Otherwise the chain is taken out of it, and its input
  /// 0 is the chain's result. `inputs` are numbered as its own; the first is unused.
  static std::optional<Requantization> Take(KernelBuilder& k, Expression& expression,
                                            const GlobalTensors& inputs);

  DataType dtype() const { return dtype_; }
  void Emit(KernelBuilder& k, const Tile& dst, const Tile& sums, const Scalars& batch, const Range& rows,
            const Range& cols) const;

 private:
  GlobalTensor scale_;  ///< [1, cols], or one known value; so is `bias_`.
  GlobalTensor bias_;
  std::optional<GlobalTensor> addend_;
  Scalars arguments_;
  DataType dtype_ = DataType::kF32;
};

}  // namespace omlite::ops
