#pragma once

#include <optional>
#include <vector>

#include "omlite/ops/builder/axes.h"
#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/math/expression.h"

namespace omlite::ops {

/// The epilogue of an integer product as taffine instructions, with its constants multiplied out: one
/// instruction up to each Quantize, and one for what follows the last.
class Requantization {
 public:
  /// Nothing if `expression` is not such a chain. `inputs` are numbered as its own; the first is unused.
  static std::optional<Requantization> Match(KernelBuilder& k, const Expression& expression,
                                             const GlobalTensors& inputs);

  void Emit(KernelBuilder& k, const Tile& dst, const Tile& sums, const Scalars& batch, const Range& rows,
            const Range& cols) const;

  struct Round {
    GlobalTensor scale;  ///< [1, cols], or one known value; so is `bias`.
    GlobalTensor bias;
    std::optional<GlobalTensor> addend;
    Scalars arguments;
    DataType dtype = DataType::kF32;
  };

 private:
  std::vector<Round> rounds_;
};

}  // namespace omlite::ops
