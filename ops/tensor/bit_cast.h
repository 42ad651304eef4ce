#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// The same bits as another type of the same width, which is whole bytes. The result is never bool.
struct BitCast {
  static constexpr std::string_view kName = "BitCast";
  DataType to = DataType::kUndefined;

  void Fields(FieldVisitor& visit) { visit("to", to); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
