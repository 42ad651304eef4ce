// Exporters give each query head its own copy of the keys and values that it shares with others. With an axis
// for the heads that share them, a product broadcasts them instead.

#include "omlite/graph/passes/matching.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/views.h"
#include "omlite/ops/transformer/attention.h"

namespace omlite::passes {
namespace {

/// Matrices that each stand `times` in a row on the last batch axis.
struct Repetition {
  Value matrices;
  Dim times;
  bool transposed = false;
};

std::optional<Repetition> RepetitionOf(const Dataflow& graph, Value value) {
  const size_t rank = graph.shape(value).size();
  if (rank < 3) return std::nullopt;
  const auto transpose = graph.Producer<ops::Transpose>(value);
  Ints swapped = IdentityPermutation(rank);
  std::swap(swapped[rank - 2], swapped[rank - 1]);
  if (transpose && transpose.op->perm != swapped) return std::nullopt;
  const auto merged = graph.Producer<ops::Reshape>(transpose ? transpose.inputs[0] : value);
  const auto broadcast = merged ? graph.Producer<ops::Broadcast>(merged.inputs[0]) : Match<ops::Broadcast>{};
  if (!broadcast || broadcast.op->shape.size() < 3) return std::nullopt;
  Dims once = broadcast.op->shape;
  const Dim times = std::exchange(once[once.size() - 3], 1);
  const Dims& shape = merged.op->shape;
  if (times == 1 || PadRank(graph.shape(broadcast.inputs[0]), once.size()) != once ||
      !std::equal(shape.end() - 2, shape.end(), once.end() - 2) || !ExactQuotient(shape[rank - 3], times))
    return std::nullopt;
  return Repetition{broadcast.inputs[0], times, bool(transpose)};
}

/// With the last batch axis as two, the second of which has `times` heads unless the axis broadcasts.
Dims InGroups(Dims shape, const Dim& times) {
  if (shape.size() < 3) return shape;
  const auto heads = shape.end() - 3;
  const bool broadcasts = *heads == 1;
  if (!broadcasts) *heads = *ExactQuotient(*heads, times);
  shape.insert(heads + 1, broadcasts ? 1 : times);
  return shape;
}

MaybePatch ShareRepeatedHeads(const Site& site) {
  const Dataflow& graph = site.graph;
  const Dataflow::Vertex& node = site.node();
  if (!site.As<ops::MatMul>() && !site.As<ops::Attention>()) return std::nullopt;
  const std::optional<Repetition> keys = RepetitionOf(graph, node.inputs[1]);
  if (!keys) return std::nullopt;

  Patch patch(graph);
  Values inputs;
  for (const Value input : node.inputs) {
    Dims shape = InGroups(graph.shape(input), keys->times);
    const std::optional<Repetition> own = RepetitionOf(graph, input);
    if (!own || own->times != keys->times) {
      inputs.push_back(patch.Reshape(input, shape, site.id));
      continue;
    }
    const size_t rank = shape.size();
    shape[rank - 3] = 1;
    Ints perm = IdentityPermutation(rank);
    std::swap(perm[rank - 2], perm[rank - 1]);
    const Value once = patch.Reshape(own->matrices, own->transposed ? Permute(shape, perm) : shape, site.id);
    inputs.push_back(own->transposed ? patch.AddFor(site.id, ops::Transpose{perm}, {once}) : once);
  }
  if (!patch.RunsOnCore(node.op, inputs, site.profile)) return std::nullopt;
  const Value result = patch.Reshape(patch.Add(node.op, inputs), graph.shape(site.output()), site.id);
  return site.Finish(std::move(patch), result);
}

constexpr Rule kRepeatedHeadRules[] = {{"shared key heads", ShareRepeatedHeads, true}};

}  // namespace

const Pass kRepeatedHeads = {"repeated-heads", "lets query heads share keys and values, in place of copies",
                             kRepeatedHeadRules};

}  // namespace omlite::passes
