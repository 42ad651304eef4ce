// Where only one row of a matrix product is wanted, as of a decoder's logits, only that is computed.

#include <algorithm>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

/// How many functions and reshapes may lie between the product and the slice.
constexpr int kMostStepsToRow = 8;

ops::Slice RowSlice(Dims shape, const Dim& row) {
  ops::Slice slice{Dims(shape.size()), std::move(shape)};
  slice.steps.assign(slice.sizes.size(), 1);
  slice.starts[slice.sizes.size() - 2] = row;
  slice.sizes[slice.sizes.size() - 2] = 1;
  return slice;
}

bool HasRows(const Dims& shape) { return shape.size() >= 2 && shape[shape.size() - 2] != 1; }

/// The input through which the node that makes `value` passes rows on from a product, or that product's
/// first.
std::optional<size_t> InputWithRows(const Dataflow& graph, Value value, int steps) {
  const std::optional<NodeId> id = graph.info(value).producer;
  if (!id || !graph.SoleReader(value) || steps > kMostStepsToRow) return std::nullopt;
  const Dataflow::Vertex& node = graph.node(*id);
  if (graph.As<ops::MatMul>(id)) return IsFused(node.op) ? std::nullopt : std::optional<size_t>(0);
  if (!graph.As<ops::Elementwise>(id) && !graph.As<ops::Reshape>(id)) return std::nullopt;
  const Dims& shape = graph.shape(value);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Dims& own = graph.shape(node.inputs[i]);
    if (own.size() >= 2 && std::equal(own.end() - 2, own.end(), shape.end() - 2) &&
        InputWithRows(graph, node.inputs[i], steps + 1))
      return i;
  }
  return std::nullopt;
}

Value ComputeRow(const Dataflow& graph, Patch& patch, Value value, const Dim& row, int steps) {
  const NodeId id = *graph.info(value).producer;
  const Dataflow::Vertex& node = graph.node(id);
  const auto row_of = [&](Value x) {
    return HasRows(graph.shape(x)) ? patch.AddFor(id, RowSlice(graph.shape(x), row), {x}) : x;
  };
  if (graph.As<ops::MatMul>(id)) return patch.AddFor(id, node.op, {row_of(node.inputs[0]), node.inputs[1]});
  const size_t lead = *InputWithRows(graph, value, steps);
  Values inputs;
  for (const Value input : node.inputs)
    inputs.push_back(input == node.inputs[lead] ? ComputeRow(graph, patch, input, row, steps + 1)
                                                : row_of(input));
  return graph.As<ops::Reshape>(id) ? patch.Reshape(inputs[0], RowSlice(graph.shape(value), row).sizes, id)
                                    : patch.AddFor(id, node.op, inputs);
}

/// Each branch takes the row itself, and is optimized later.
MaybePatch SliceInBranches(const Site& site, const Match<ops::If>& branch) {
  const Dataflow::Vertex& node = site.graph.node(branch.id);
  const size_t output = std::ranges::find(node.outputs, site.node().inputs[0]) - node.outputs.begin();
  std::vector<Graph> bodies;
  for (const Graph* body : ops::BodiesOf(node.op)) {
    Graph& changed = bodies.emplace_back(*body);
    const Result<Values> row =
        changed.AddNode(site.node().op, {body->outputs()[output].value}, site.graph.origin_names(site.id));
    if (!row) return std::nullopt;
    changed.SetOutput(output, row->front());
  }
  Patch patch(site.graph);
  const Values results = patch.AddNode(ops::WithBodies(node.op, std::move(bodies)), node.inputs, branch.id);
  for (size_t i = 0; i < results.size(); ++i)
    patch.Replace(i == output ? site.output() : node.outputs[i], results[i]);
  return patch;
}

MaybePatch ComputeOnlyRow(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto slice = site.As<ops::Slice>();
  if (!slice || !HasRows(graph.shape(slice.inputs[0]))) return std::nullopt;
  const Dims& shape = graph.shape(slice.inputs[0]);
  const Dim& row = slice.op->starts[shape.size() - 2];
  const ops::Slice wanted = RowSlice(shape, row);
  if (slice.op->starts != wanted.starts || slice.op->sizes != wanted.sizes || slice.op->steps != wanted.steps)
    return std::nullopt;
  if (const auto branch = graph.PrivateProducer<ops::If>(slice.inputs[0]); branch && !row.depends_on_data())
    return SliceInBranches(site, branch);
  if (!InputWithRows(graph, slice.inputs[0], 0)) return std::nullopt;
  Patch patch(graph);
  const Value result = ComputeRow(graph, patch, slice.inputs[0], row, 0);
  return site.Finish(std::move(patch), result);
}

constexpr Rule kSingleRowRules[] = {{"one row of a product", ComputeOnlyRow}};

}  // namespace

const Pass kSingleRows = {"single-rows", "computes only the row of a matrix product that is read",
                          kSingleRowRules};

}  // namespace omlite::passes
