#pragma once

#include <array>

#include "omlite/ops/nn/window.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// Channels-last pooling of x[N, spatial..., C]; padding takes no part. An average is a sum divided by
/// each position's count, and rounding the size up is more padding after.
struct Pool {
  static constexpr std::string_view kName = "Pool";
  enum class Kind : uint8_t { kMax, kSum };
  static constexpr std::array<std::string_view, 2> kKinds = {"max", "sum"};

  Kind kind = Kind::kMax;
  Ints kernel;
  Window window;

  void Fields(FieldVisitor& visit) {
    visit("kind", kind, kKinds);
    visit("kernel", kernel);
    window.Fields(visit);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
