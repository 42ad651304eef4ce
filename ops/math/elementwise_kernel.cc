// The tile programs of the operators that map elements one to one.

#include <numeric>

#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/expression_kernel.h"
#include "omlite/ops/math/map_kernel.h"
#include "omlite/ops/tensor/copy.h"

namespace omlite::ops {
namespace {

Expression AsExpression(const Elementwise& op, size_t inputs) {
  std::vector<size_t> operands(inputs);
  std::iota(operands.begin(), operands.end(), 0);
  return {inputs, {{op.function, operands, op.to}}};
}

}  // namespace

Status Elementwise::RunsOnCore(const Usage& use) const {
  return Fused{AsExpression(*this, use.inputs.size())}.RunsOnCore(use);
}

void Elementwise::Emit(KernelBuilder& k) const { EmitMap(k, AsExpression(*this, k.input_count())); }

Status Fused::RunsOnCore(const Usage& use) const {
  OMLITE_TRY(CheckExpressionOnCore(expression, use.inputs, use.profile));
  return RequireTileable(use);
}

void Fused::Emit(KernelBuilder& k) const { EmitMap(k, expression); }

Status Copy::RunsOnCore(const Usage& use) const { return RequireTileable(use); }

void Copy::Emit(KernelBuilder& k) const { EmitMap(k, {}); }

}  // namespace omlite::ops
