#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// x[..., N, N] gives the determinants [...]. The second output is the kernel's scratch memory.
struct Determinant {
  static constexpr std::string_view kName = "Determinant";

  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
