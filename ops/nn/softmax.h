#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// Softmax along the last axis.
struct Softmax {
  static constexpr std::string_view kName = "Softmax";

  Result<Types> Infer(const Types& inputs) const;
  CpuCall OnCpu(const Types& inputs) const;
};

}  // namespace omlite::ops
