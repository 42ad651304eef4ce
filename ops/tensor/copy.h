#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// The identity as a task, which the partition inserts to move elements between layouts. It accepts every
/// layout on the AI Core.
struct Copy {
  static constexpr std::string_view kName = "Copy";

  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  static bool Accepts(const Usage& /*use*/, size_t /*operand*/, const Layout& /*layout*/) { return true; }
  void Emit(KernelBuilder& k) const;
};

/// The AI CPU call that copies between two layouts of one shape, in tensors that hold their whole storages.
CpuCall StridedCopy(const Layout& from, const Layout& to);

}  // namespace omlite::ops
