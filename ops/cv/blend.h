#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// f32 x[outer..., m, inner...], indices[taps, n] as Gather's and f32 weights[taps, n] give [outer..., n,
/// inner...]: for each of the n, the sum over the taps, in their order, of the gathered element times its
/// weight. That is one axis of a Resize, with nothing stored in between. Made only where it runs on the AI
/// Core.
struct Blend {
  static constexpr std::string_view kName = "Blend";
  int64_t axis = 0;  ///< Not negative.

  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;
  Status RunsOnCore(const Usage& use) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
