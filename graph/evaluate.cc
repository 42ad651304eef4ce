#include "omlite/graph/evaluate.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/base/limits.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/open_sizes.h"
#include "omlite/ops/math/determinant.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/pool_indices.h"
#include "omlite/ops/tensor/random.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite {
namespace {

std::vector<size_t> CountReads(const Graph& graph) {
  std::vector<size_t> reads(graph.value_count());
  for (const Node& node : graph.nodes()) {
    for (const Value input : node.inputs) ++reads[IndexOf(input)];
  }
  for (const GraphOutput& output : graph.outputs()) ++reads[IndexOf(output.value)];
  return reads;
}

/// For the operators whose work may be far more than their operands' sizes.
Dim StepsOf(const ops::Op& op, const ValueTypes& inputs) {
  const auto pooling = [&](const Ints& kernel) {
    Dim taps = 1;
    for (size_t axis = 0; axis < kernel.size(); ++axis) taps *= Min(kernel[axis], inputs[0].shape[axis + 1]);
    return op.Infer(inputs)->front().count() * taps;
  };
  if (const auto* pool = op.As<ops::Pool>()) return pooling(pool->kernel);
  if (const auto* pool = op.As<ops::MaxPoolIndices>()) return pooling(pool->kernel);
  if (op.As<ops::Determinant>() != nullptr) return inputs[0].count() * inputs[0].shape.back();
  return op.Macs(inputs);
}

class Evaluator {
 public:
  Evaluator(ValueObserver* observer, uint64_t seed)
      : observer_(observer), entropy_(aicpu::RunEntropy(seed, 0)) {}

  Result<ops::Tensors> Run(const Graph& graph, const ops::Tensors& inputs) {
    OMLITE_TRY(BindInputSizes(graph, ops::TypesOf(inputs), sizes_));
    return RunBody(graph, inputs, observer_);
  }

 private:
  Result<ops::Tensors> RunBody(const Graph& graph, const ops::Tensors& inputs,
                               ValueObserver* observer = nullptr) {
    ops::Tensors known(graph.value_count());
    std::vector<size_t> reads_left = CountReads(graph);
    const auto read = [&](Value value) {
      if (graph.info(value).constant) return *graph.info(value).constant;
      Tensor& tensor = known[IndexOf(value)];
      return --reads_left[IndexOf(value)] == 0 ? std::exchange(tensor, {}) : tensor;
    };
    for (size_t i = 0; i < inputs.size(); ++i) known[IndexOf(graph.inputs()[i])] = inputs[i];

    std::vector<Dim> defined;
    for (const Node& node : graph.nodes()) {
      if (const auto* size = node.op.As<ops::Size>()) defined.push_back(size->variable);
    }
    const std::vector<std::vector<Guard>> guards = GuardsInTurn(graph.guards(), defined);
    auto due = guards.begin();
    OMLITE_TRY(Check(*due));

    for (const Node& node : graph.nodes()) {
      ops::Tensors operands;
      for (const Value input : node.inputs) operands.push_back(read(input));
      auto results = RunNode(node.op, std::move(operands));
      if (!results) return At(node.origins.empty() ? node.op.name() : node.origins[0], results.status());
      if (node.op.As<ops::Size>() != nullptr) OMLITE_TRY(Check(*++due));
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        if (observer != nullptr) observer->OnValue(node.outputs[i], (*results)[i]);
        known[IndexOf(node.outputs[i])] = std::move((*results)[i]);
      }
    }
    ops::Tensors outputs;
    for (const GraphOutput& output : graph.outputs()) outputs.push_back(read(output.value));
    return outputs;
  }

  Result<ops::Tensors> RunNode(const ops::Op& op, ops::Tensors values) {
    const auto holds = [&] { return values[0].bytes()[0] != std::byte{0}; };
    if (const auto* branch = op.As<ops::If>())
      return RunBody(holds() ? *branch->then_body : *branch->else_body, {values.begin() + 1, values.end()});
    if (const auto* loop = op.As<ops::While>()) {
      const uint64_t outer = entropy_;
      for (uint64_t trip = 0; holds(); ++trip) {
        entropy_ = aicpu::TripEntropy(outer, trip);
        OMLITE_ASSIGN(const ops::Tensors next, RunBody(*loop->body, values));
        std::ranges::copy(next, values.begin());
      }
      entropy_ = outer;
      values.resize(loop->body->outputs().size());
      return values;
    }
    if (op.As<ops::Random>() != nullptr) {
      const ops::Op draw = ops::Substituted(op, sizes_);
      OMLITE_ASSIGN(const ValueTypes types, draw.Infer({}));
      return ops::RunOnCpu(draw.As<ops::Random>()->OnCpu({}), {}, types, entropy_);
    }
    const auto* size = op.As<ops::Size>();
    if (size == nullptr) return ops::Substituted(op, sizes_).Evaluate(values);
    const int64_t value = values[0].values<int64_t>()[0];
    if (value < size->variable.low() || value > size->variable.high())
      return Error(Code::kOutOfRange, "the size {} is outside its bounds, {} to {}", value,
                   size->variable.low(), size->variable.high());
    sizes_.Set(size->variable, value);
    return ops::Tensors();
  }

  Status Check(const std::vector<Guard>& guards) {
    for (const Guard& guard : guards) {
      const Guard known{guard.kind, sizes_(guard.left), sizes_(guard.right)};
      if (!known.IsProved()) return BrokenGuard(guard, known.left, known.right);
    }
    return Ok();
  }

  ValueObserver* observer_;
  Substitution sizes_;
  uint64_t entropy_;
};

}  // namespace

bool IsQuickToEvaluate(const ops::Op& op, const ValueTypes& inputs) {
  return StepsOf(op, inputs).high() <= kMaxComputedSteps;
}

Result<ops::Tensors> Evaluate(const Graph& graph, const ops::Tensors& inputs, ValueObserver* observer,
                              uint64_t seed) {
  return Evaluator(observer, seed).Run(graph, inputs);
}

}  // namespace omlite
