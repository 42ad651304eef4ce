#include "omlite/graph/products.h"

#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/nn/conv.h"

namespace omlite {
namespace {

template <typename Change>
ops::Op Changed(const ops::Op& product, Change change) {
  const auto with = [&](auto op) -> ops::Op {
    change(op);
    return op;
  };
  const auto* conv = product.As<ops::Conv>();
  return conv != nullptr ? with(*conv) : with(*product.As<ops::MatMul>());
}

}  // namespace

const ops::Expression* EpilogueOf(const ops::Op& op) {
  if (const auto* conv = op.As<ops::Conv>()) return &conv->epilogue;
  if (const auto* matmul = op.As<ops::MatMul>()) return &matmul->epilogue;
  return nullptr;
}

ops::Op WithEpilogue(const ops::Op& product, const ops::Expression& epilogue) {
  return Changed(product, [&](auto& op) { op.epilogue = epilogue; });
}

int64_t ZeroPointOf(const ops::Op& product) {
  const auto* conv = product.As<ops::Conv>();
  return conv != nullptr ? conv->zero_point : product.As<ops::MatMul>()->zero_point;
}

ops::Op WithZeroPoint(const ops::Op& product, int64_t zero_point) {
  return Changed(product, [&](auto& op) { op.zero_point = zero_point; });
}

bool IsFused(const ops::Op& op) {
  const ops::Expression* epilogue = EpilogueOf(op);
  const auto* matmul = op.As<ops::MatMul>();
  return op.As<ops::Fused>() != nullptr || (matmul != nullptr && matmul->packing.present()) ||
         (epilogue != nullptr && !epilogue->steps.empty());
}

Result<Graph> Unfuse(const ops::Op& op, const ops::Usage& use, const std::vector<std::string>& origins) {
  Graph graph;
  Values values;
  for (size_t i = 0; i < use.inputs.size(); ++i) {
    OMLITE_ASSIGN(const Value input, graph.AddInput("", use.inputs[i]));
    values.push_back(use.constants[i] ? graph.AddConstant(*use.constants[i]) : input);
  }
  const ops::Expression* epilogue = EpilogueOf(op);
  if (epilogue != nullptr) {
    ops::Op bare = WithEpilogue(op, {});
    if (const auto* packed = op.As<ops::MatMul>();
        packed != nullptr && epilogue->steps.empty() && use.constants[1]) {
      OMLITE_ASSIGN(const Tensor weights,
                    UnpackBlocks(packed->packing, *use.constants[1], use.inputs[0].dtype));
      values[1] = graph.AddConstant(weights);
      bare = ops::MatMul{};
    }
    OMLITE_ASSIGN(const Values product, graph.AddNode(bare, {values[0], values[1]}, origins));
    values.erase(values.begin());
    values[0] = product[0];
  }
  for (const auto& step : (epilogue != nullptr ? *epilogue : op.As<ops::Fused>()->expression).steps) {
    Values operands;
    for (const size_t operand : step.operands) operands.push_back(values[operand]);
    OMLITE_ASSIGN(const Values result,
                  graph.AddNode(ops::Elementwise{step.function, step.to}, operands, origins));
    values.push_back(result[0]);
  }
  graph.AddOutput({"", values.back()});
  return graph;
}

}  // namespace omlite
