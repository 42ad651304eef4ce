// The embeddings, norms and activations that onnxruntime's transformer optimizer joins into single nodes.

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/standard.h"

namespace omlite::importer {
namespace {

Attributes Epsilon(Context& c) { return {{"epsilon", c.Float("epsilon", 1e-12F)}}; }

/// Input 0, plus the bias in input `bias`, plus input 1, which may serve every sample.
Value ResidualSum(Context& c, size_t bias) {
  const Value sum = c.Add(PlusBias(c, c.input(0), bias), c.input(1));
  return c.Conform(sum, c.shape(c.input(0)), "the sum with skip");
}

Values SkipLayerNormalization(Context& c) {
  const Value sum = ResidualSum(c, 4);
  return {Standard(c, "LayerNormalization", {sum, c.input(2), InputIfAny(c, 3)}, Epsilon(c)), kOmitted,
          kOmitted, sum};
}

Values SkipSimplifiedLayerNormalization(Context& c) {
  const Value sum = ResidualSum(c, 3);
  return {Standard(c, "RMSNormalization", {sum, c.input(2)}, Epsilon(c)), kOmitted, kOmitted, sum};
}

/// Both embedding operators. `real` gives the values that rows of input `index` stand for.
Values Embed(Context& c, Value positions, Value (*real)(Context& c, Value rows, size_t index)) {
  enum : uint8_t { kWordIds, kSegmentIds, kWords, kPositions, kSegments, kGamma, kBeta, kMask };
  c.Ignore("mask_index_type");
  const Dims shape = c.shape(c.input(kWordIds));
  Require(shape.size() == 2, "input_ids has shape {}, but must have rank 2", ToString(shape));
  Require(c.has_input(kSegmentIds) == c.has_input(kSegments),
          "segment_ids and segment_embedding must be given together");
  const auto look_up = [&](size_t table, Value ids) {
    return real(c, c.Gather(c.input(table), ids, 0), table);
  };

  Value sum = look_up(kWords, c.input(kWordIds));
  if (positions == kOmitted) {
    c.RequireAtMost(shape[1], c.dim(c.input(kPositions), 0),
                    "the sequence is longer than the table of positions");
    sum = c.Add(sum, real(c, c.Slice(c.input(kPositions), 0, 0, shape[1]), kPositions));
  } else {
    const Dims rows{c.dim(positions, 0) == 1 ? 1 : shape[0], shape[1]};
    sum = c.Add(sum, look_up(kPositions, c.Conform(positions, rows, "position_ids")));
  }
  if (c.has_input(kSegments))
    sum = c.Add(sum, look_up(kSegments, c.Conform(c.input(kSegmentIds), shape, "segment_ids")));
  const Values operands{sum, real(c, c.input(kGamma), kGamma), real(c, c.input(kBeta), kBeta)};

  Value lengths = c.Full(DataType::kI32, {shape[0]}, 0);
  if (c.has_input(kMask)) {
    const Value ones = c.Cast(c.Equal(c.Conform(c.input(kMask), shape, "the mask"), 1), DataType::kI32);
    lengths = c.Flatten(c.Reduce(ReduceKind::kSum, ones, {1}));
  }
  return {Standard(c, "LayerNormalization", operands, Epsilon(c)), lengths, sum};
}

Values EmbedLayerNormalization(Context& c) {
  // The rows are widened, not the tables, which would double.
  Values results =
      Embed(c, InputIfAny(c, 8), [](Context& node, Value rows, size_t) { return node.Widen(rows); });
  for (const size_t index : {0, 2}) results[index] = c.Cast(results[index], c.dtype(c.input(2)));
  return results;
}

Values QEmbedLayerNormalization(Context& c) {
  // Inputs 2 to 6 have their scales from 8 on, and their zero points from 13 on.
  c.optional_input(17);
  return Embed(c, kOmitted, [](Context& node, Value rows, size_t index) {
    return Standard(node, "DequantizeLinear", {rows, node.input(index + 6), node.input(index + 11)});
  });
}

template <Function kFunction>
Values BiasedActivation(Context& c) {
  return {c.Apply(kFunction, {PlusBias(c, c.input(0), 1)})};
}

Values QuickGelu(Context& c) {
  return {Standard(c, "Swish", {c.input(0)}, {{"alpha", c.Float("alpha", 1.702F)}})};
}

constexpr Row kLayerRows[] = {
    {"BiasGelu", 1, InF32<BiasedActivation<Function::kGelu>>},
    {"EmbedLayerNormalization", 1, EmbedLayerNormalization},
    {"FastGelu", 1, InF32<BiasedActivation<Function::kGeluTanh>>},
    {"Gelu", 1, [](Context& c) { return Values{Standard(c, "Gelu", {c.input(0)})}; }},
    {"QEmbedLayerNormalization", 1, QEmbedLayerNormalization},
    {"QuickGelu", 1, QuickGelu},
    {"SkipLayerNormalization", 1, InF32<SkipLayerNormalization>, "Not the statistics kept for training."},
    {"SkipSimplifiedLayerNormalization", 1, InF32<SkipSimplifiedLayerNormalization>,
     "Not the statistics kept for training."},
};

}  // namespace

Rows LayerRows() { return kLayerRows; }

}  // namespace omlite::importer
