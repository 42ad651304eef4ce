#pragma once

#include "omlite/ops/math/expression.h"
#include "omlite/ops/nn/window.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// Channels-last convolution: x[N, spatial..., C] and w[kernel..., C / groups, O] give y[N, spatial..., O].
/// A bias is an Add, which fusion moves into the epilogue. Element types are as MatMul's.
struct Conv {
  static constexpr std::string_view kName = "Conv";
  Window window;
  int64_t groups = 1;
  Expression epilogue;  ///< As MatMul's.
  /// 2 or 4 to compute with Winograd's F(size, 3), which changes only the rounding; 0 to compute directly.
  int64_t winograd = 0;
  int64_t zero_point = 0;  ///< As MatMul's. Padding stands for it, and so adds nothing to a sum.
  /// This many groups are multiplied as one, with zeros between their weights, wherever their inputs are
  /// finite.
  int64_t joined = 1;

  void Fields(FieldVisitor& visit) {
    window.Fields(visit);
    visit("groups", groups);
    visit("epilogue", epilogue);
    visit("winograd", winograd);
    visit("zero_point", zero_point);
    visit("joined", joined);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Dim Macs(const ValueTypes& inputs) const;
  std::optional<CpuCall> OnCpu(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  bool MayOverwrite(const Usage& use, size_t input) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
