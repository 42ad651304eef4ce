#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// x[..., N, N] gives the determinants [...]. The second output is the kernel's scratch memory.
struct Determinant {
  static constexpr std::string_view kName = "Determinant";

  Result<Types> Infer(const Types& inputs) const;
  CpuCall OnCpu(const Types& inputs) const;
};

}  // namespace omlite::ops
