#pragma once

#include "omlite/ops/builder/packed_weights.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// A constant matrix [depth, cols] and i32 indices of its columns give [indices..., depth]. The matrix is
/// stored as a MatMul's second factor is, so an embedding table can be small, and can share its bytes with
/// the product that it is tied to. The indices must be from 0 to cols - 1. Made only where it runs on the AI
/// Core.
struct GatherColumns {
  static constexpr std::string_view kName = "GatherColumns";
  Packing packing;               ///< If it is present, the depth is whole blocks.
  DataType to = DataType::kF32;  ///< The type of the result and of the matrix, unless that is packed.

  void Fields(FieldVisitor& visit) {
    packing.Fields(visit);
    visit("to", to);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
