// The attention operators whose masks add a finite number to the scores. A query whose keys are all masked
// thus still attends to them.

#include "omlite/importers/contrib/heads.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/importers/rows/standard.h"

namespace omlite::importer {
namespace {

/// The keys that a list of positions keeps: the end of each sample, then perhaps the start of each.
Value KeptByPositions(Builder& b, Value list, const Dim& batch, const Dim& keys) {
  const Dim count = b.count(list);
  const auto part = [&](const Dim& first) {
    return b.Reshape(b.Cast(b.Slice(list, 0, first, batch), DataType::kI64), {batch, 1, 1, 1});
  };
  const bool has_starts = count == batch * 2;
  // The third form goes on with running totals of the lengths, which say nothing new.
  if (!has_starts && count != (batch * 3) + 2) list = b.Conform(list, {batch}, "a mask of lengths");
  const Value before_end = b.Less(b.Iota(keys), part(0));
  return has_starts ? b.And(before_end, b.Not(b.Less(b.Iota(keys), part(batch)))) : before_end;
}

/// Bools that broadcast to the scores.
Value KeptKeys(Builder& b, Value mask, const Dims& scores) {
  Require(IsInteger(b.dtype(mask)), "the mask must hold integers, not {}", Name(b.dtype(mask)));
  if (b.rank(mask) == 1) return KeptByPositions(b, mask, scores[0], scores[3]);
  if (b.rank(mask) != 2 && b.rank(mask) != 3) Unsupported("a mask of rank {} is not supported", b.rank(mask));
  if (b.rank(mask) == 2) {
    // One column stands for every key, and so changes no weight.
    const Dims shape{b.dim(mask, 0) == 1 ? 1 : scores[0], b.dim(mask, 1) == 1 ? 1 : scores[3]};
    return b.Less(0, b.Reshape(b.Conform(mask, shape, "the mask"), {shape[0], 1, 1, shape[1]}));
  }
  return b.Less(0, b.Unsqueeze(b.Conform(mask, {scores[0], scores[2], scores[3]}, "the mask"), 1));
}

Value NotInTheFuture(Builder& b, const Dim& queries, const Dim& keys, const Dim& past) {
  // A lone query sees every key, even those of another sequence.
  const Dim offset = past + queries == keys ? past : past + (Max(2 - queries, 0) * keys);
  const Value columns = ComparablePositions(b, keys, 0, queries + offset);
  const Value rows = b.Add(ComparablePositions(b, queries, 1, keys + offset), offset);
  return b.Apply(Function::kLessOrEqual, {columns, rows});
}

/// The first `past` keys come before the first query. `mask` and `bias` may be kOmitted.
Value Attend(Context& c, const Heads& heads, const Dim& past, Value mask, Value bias) {
  const Dims q = c.shape(heads.q);
  const Dims shape{q[0], q[1], q[2], c.dim(heads.k, 2)};
  const Value k = c.Conform(heads.k, {q[0], q[1], shape[3], q[3]}, "the keys");
  const Value v = c.Conform(heads.v, {q[0], q[1], shape[3], c.dim(heads.v, 3)}, "the values");
  const float filter = c.Float("mask_filter_value", -10000);
  const Value causal = c.Flag("unidirectional") ? NotInTheFuture(c, q[2], shape[3], past) : kOmitted;

  Value scores = ScaledScores(c, heads.q, k);
  if (bias != kOmitted) scores = c.Add(scores, AttentionBias(c, bias, shape));
  if (mask != kOmitted) {
    Value penalty = c.Where(KeptKeys(c, mask, shape), c.Scalar(c.dtype(scores), 0), filter);
    if (causal != kOmitted) penalty = c.Where(causal, penalty, std::numeric_limits<float>::lowest());
    scores = c.Add(scores, penalty);
  } else if (causal != kOmitted) {
    scores = c.Where(causal, scores, kHiddenScore);
  }
  return JoinHeads(c, c.MatMul(c.Softmax(scores, 3), v));
}

/// For the operators that project their input, and whose past and present stack keys on values.
Values AttendToSelf(Context& c, const Values& projected, Value mask, Value past, Value bias) {
  RefuseUnless(c, "do_rotary", 0);
  RefuseUnless(c, "past_present_share_buffer", 0);
  const int64_t count = HeadCount(c, "num_heads");
  Heads heads{IntoHeads(c, projected[0], count), IntoHeads(c, projected[1], count),
              IntoHeads(c, projected[2], count)};
  if (past != kOmitted) {
    const Dims k = c.shape(heads.k);
    past = c.Conform(past, {2, k[0], k[1], c.dim(past, 3), k[3]}, "the past");
    heads.k = c.Concat({c.Pick(past, 0, 0), heads.k}, 2);
    heads.v = c.Concat({c.Pick(past, 0, 1), heads.v}, 2);
  }
  return {Attend(c, heads, past != kOmitted ? c.dim(past, 3) : 0, mask, bias),
          c.wants_output(1) ? c.Stack({heads.k, heads.v}, 0) : kOmitted};
}

Dims Thirds(Builder& b, const Dim& size) {
  const Dim third = b.Divide(size, 3, "the weights do not divide into queries, keys and values");
  return {third, third, third};
}

Values ProjectedAttention(Context& c) {
  const Value weights = c.input(1);
  Require(c.rank(weights) == 2, "the weights are {}, not a matrix", ToString(c.type(weights)));
  const Dims widths =
      c.Has("qkv_hidden_sizes") ? Dims(c.IntList("qkv_hidden_sizes")) : Thirds(c, c.dim(weights, 1));
  Require(widths.size() == 3, "qkv_hidden_sizes must have 3 entries");
  c.Ignore("rotary_embedding_dim");
  RefuseInput(c, 6, "past_sequence_length");
  Values projected = SplitInto(c, weights, 1, widths);
  const Values biases = c.has_input(2) ? SplitInto(c, c.Flatten(c.input(2)), 0, widths) : Values{};
  for (size_t i = 0; i < projected.size(); ++i) {
    projected[i] = c.MatMul(c.input(0), projected[i]);
    if (!biases.empty()) projected[i] = c.Add(projected[i], biases[i]);
  }
  return AttendToSelf(c, projected, InputIfAny(c, 3), InputIfAny(c, 4), InputIfAny(c, 5));
}

Values QAttention(Context& c) {
  const DataType type = c.dtype(c.input(2));
  for (const size_t index : {2, 3, 4, 8}) {
    if (c.has_input(index)) c.ReplaceInput(index, c.Widen(c.input(index)));
  }
  const Value all = PlusBias(c,
                             ScaledIntegerProduct(c, c.input(0), c.input(1), InputIfAny(c, 6),
                                                  InputIfAny(c, 7), c.Mul(c.input(3), c.input(4))),
                             2);
  Values results = AttendToSelf(c, SplitInto(c, all, -1, Thirds(c, c.dim(all, -1))), InputIfAny(c, 5),
                                InputIfAny(c, 8), kOmitted);
  for (Value& result : results) result = result == kOmitted ? result : c.Cast(result, type);
  return results;
}

/// The three operands of a MultiHeadAttention node, in whichever way they are packed.
Heads ReadHeads(Context& c, int64_t count) {
  const auto unpacked = [&](Value x, int64_t parts, int64_t part) {
    const Dims shape{c.dim(x, 0), c.dim(x, 1), count, parts, c.dim(x, -1)};
    return c.MoveAxis(c.Pick(c.Conform(x, shape, "a packed input"), 3, part), 2, 1);
  };
  const Value query = c.input(0);
  if (!c.has_input(2)) {
    if (c.has_input(3)) Unsupported("the input 'bias' is not supported with packed keys and values");
    if (!c.has_input(1)) return {unpacked(query, 3, 0), unpacked(query, 3, 1), unpacked(query, 3, 2)};
    return {IntoHeads(c, query, count), unpacked(c.input(1), 2, 0), unpacked(c.input(1), 2, 1)};
  }
  // Keys and values that come as heads are a cache, and already have their bias.
  const bool cached = c.rank(c.input(1)) == 4;
  Require(c.rank(c.input(2)) == c.rank(c.input(1)), "the keys and values differ in rank");
  const Dim width = c.dim(query, -1);
  const Dims widths{width, width, c.dim(c.input(2), -1) * (cached ? count : 1)};
  const Values biases = c.has_input(3) ? SplitInto(c, c.Flatten(c.input(3)), 0, widths) : Values{};
  const auto operand = [&](size_t index) {
    if (index > 0 && cached) return c.input(index);
    return IntoHeads(c, biases.empty() ? c.input(index) : c.Add(c.input(index), biases[index]), count);
  };
  return {operand(0), operand(1), operand(2)};
}

Values MultiHeadAttention(Context& c) {
  Heads heads = ReadHeads(c, HeadCount(c, "num_heads"));
  RefuseInput(c, 8, "past_sequence_length");
  RefuseInput(c, 9, "cache_indirection");
  Require(c.has_input(6) == c.has_input(7), "past_key and past_value must be given together");
  if (c.has_input(6)) {
    if (c.has_input(1) && c.rank(c.input(1)) == 4)
      Unsupported("a past is not supported beside keys of rank 4");
    heads.k = c.Concat({c.input(6), heads.k}, 2);
    heads.v = c.Concat({c.input(7), heads.v}, 2);
  }
  const Dim past = c.has_input(6) ? c.dim(c.input(6), 2) : 0;
  return {Attend(c, heads, past, InputIfAny(c, 4), InputIfAny(c, 5)), heads.k, heads.v};
}

constexpr Row kMultiHeadRows[] = {
    {"Attention", 1, InF32<ProjectedAttention>, "No `do_rotary`, shared past buffer or mask of rank 4."},
    {"MultiHeadAttention", 1, InF32<MultiHeadAttention>, "No shared past buffer, beams or `qk` output."},
    {"QAttention", 1, QAttention, "As Attention."},
};

}  // namespace

Rows MultiHeadRows() { return kMultiHeadRows; }

}  // namespace omlite::importer
