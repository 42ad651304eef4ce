#pragma once

#include <array>

#include "omlite/backend/aicpu/random.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// Random numbers, new in each run and in each trip of a loop around it. It has no inputs, yet is no
/// constant. Nodes with different streams are independent, and those with the same stream are one draw.
struct Random {
  static constexpr std::string_view kName = "Random";
  using Kind = aicpu::Distribution;
  static constexpr std::array<std::string_view, 2> kKinds = {"uniform", "normal"};

  Kind kind = Kind::kUniform;
  DataType dtype = DataType::kF32;  ///< f32 or f64.
  Dims shape;
  int64_t stream = 0;

  void Fields(FieldVisitor& visit) {
    visit("kind", kind, kKinds);
    visit("dtype", dtype);
    visit("shape", shape);
    visit("stream", stream);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
