#pragma once

#include <array>

#include "omlite/ops/op.h"

namespace omlite::ops {

/// Combines the elements along `axes`, which stay in the result with size 1.
struct Reduce {
  static constexpr std::string_view kName = "Reduce";
  enum class Kind : uint8_t { kSum, kMean, kMax, kMin, kProduct };
  static constexpr std::array<std::string_view, 5> kKinds = {"sum", "mean", "max", "min", "product"};

  Kind kind = Kind::kSum;
  Ints axes;  ///< Ascending, and not negative.

  void Fields(FieldVisitor& visit) {
    visit("kind", kind, kKinds);
    visit("axes", axes);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  static bool Accepts(const Usage& /*use*/, size_t /*operand*/, const Layout& /*layout*/) { return true; }
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
