#pragma once

#include <array>

#include "omlite/base/narrow_float.h"
#include "omlite/ops/math/expression.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// One function over inputs that broadcast as in NumPy. Its name is the function's.
struct Elementwise {
  static constexpr std::array<std::string_view, 3> kRoundModes = {"up", "down", "nearest"};

  Function function = Function::kCast;
  DataType to = DataType::kUndefined;  ///< For kCast.
  CastRules rules;  ///< For kCast to an 8-bit float. An Expression always casts by the default rules.

  std::string_view name() const { return Name(function); }
  void Fields(FieldVisitor& visit) {
    visit("to", to);
    visit("saturate", rules.saturate);
    visit("round_mode", rules.round_mode, kRoundModes);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  static bool Accepts(const Usage& /*use*/, size_t /*operand*/, const Layout& /*layout*/) { return true; }
  static bool MayOverwrite(const Usage& /*use*/, size_t /*input*/) { return true; }
  void Emit(KernelBuilder& k) const;
};

/// A chain of elementwise functions in one kernel. Made only where it runs on the AI Core.
struct Fused {
  static constexpr std::string_view kName = "Fused";
  Expression expression;

  void Fields(FieldVisitor& visit) { visit("expression", expression); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  static bool Accepts(const Usage& /*use*/, size_t /*operand*/, const Layout& /*layout*/) { return true; }
  static bool MayOverwrite(const Usage& /*use*/, size_t /*input*/) { return true; }
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
