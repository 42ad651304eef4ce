#pragma once

#include "omlite/ops/nn/window.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// Where Pool finds its maxima: the i64 row-major position among the spatial axes, or -1 for a window that
/// holds only padding. The first of equal elements wins.
struct MaxPoolIndices {
  static constexpr std::string_view kName = "MaxPoolIndices";
  Ints kernel;
  Window window;

  void Fields(FieldVisitor& visit) {
    visit("kernel", kernel);
    window.Fields(visit);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
