#pragma once

#include <optional>
#include <vector>

#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/pool.h"

namespace omlite::ops {

/// Layers run depth first, a few rows at a time, so that what lies between them stays in local memory: a
/// depthwise convolution or a pool, with a convolution before it, a pointwise one after it, or both. The
/// inputs are the first layer's, then those that each later layer has besides its image. Made only where it
/// runs on the AI Core.
struct Stripes {
  static constexpr std::string_view kName = "Stripes";
  std::optional<Conv> before;
  std::optional<Conv> depthwise;  ///< Either this or `pool`.
  std::optional<Pool> pool;
  std::optional<Conv> after;

  void Fields(FieldVisitor& visit);
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Dim Macs(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  void Emit(KernelBuilder& k) const;

  struct Layer {
    Op op;
    size_t first_input;  ///< The number of its second input among this operator's.
    ValueTypes inputs;
    ValueType output;
  };
  Result<std::vector<Layer>> Layers(const ValueTypes& inputs) const;

  /// Whether the traffic that it saves outweighs the rows that blocks compute twice. RunsOnCore must have
  /// passed.
  bool Pays(const Usage& use) const;
};

}  // namespace omlite::ops
