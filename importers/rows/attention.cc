// The operators of transformers and their linear relatives. Narrow floats are computed in f32.

#include <cmath>
#include <limits>

#include "omlite/importers/conform.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/importers/rows/recurrence.h"
#include "omlite/importers/rows/window.h"

namespace omlite::importer {
namespace {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

/// [batch, time, heads * size] as [batch, time, heads, size].
Value SplitHeads(Builder& b, Value x, int64_t heads) {
  Require(b.rank(x) == 3 && heads > 0 && MayEqual(Mod(b.dim(x, 2), heads), 0),
          "{} cannot be split into {} heads", ToString(b.type(x)), heads);
  return b.Reshape(x, {b.dim(x, 0), b.dim(x, 1), heads, FloorDiv(b.dim(x, 2), heads)});
}

/// Input `index` as [batch, heads, time, size].
Value HeadsFirst(Context& c, size_t index, std::string_view heads_attribute) {
  const Value x = c.input(index);
  if (c.rank(x) != 4) return c.MoveAxis(SplitHeads(c, x, c.Int(heads_attribute)), 2, 1);
  const int64_t heads = c.Fixed(c.dim(x, 1), "the number of heads");
  Require(c.Int(heads_attribute, heads) == heads, "{} does not suit {}", heads_attribute,
          ToString(c.type(x)));
  return x;
}

int64_t QueriesPerKey(int64_t query_heads, int64_t key_heads) {
  Require(key_heads > 0 && query_heads % key_heads == 0, "{} query heads cannot share {} key heads",
          query_heads, key_heads);
  return query_heads / key_heads;
}

/// Which keys each query may see. Both parts have rank 4, and broadcast to the scores.
struct KeyMask {
  std::optional<Value> bias;  ///< What a mask of numbers adds to the scores.
  std::optional<Value> kept;  ///< False where a mask of bools, the band or a sample's length hides the key.
  /// In place of both, as [queries, keys]. It is applied where the scores are made, so that it is never
  /// stored.
  std::optional<Value> only_band;
  bool may_blind = false;  ///< Whether a query may see no key at all.
};

/// How many keys a query sees on one side of its own position. Nothing if it sees them all.
std::optional<int64_t> WindowReach(Context& c, std::string_view name, const Dim& positions) {
  const int64_t reach = c.Int(name, -1);
  Require(reach >= -1, "{} is {}, but must be -1 or more", name, reach);
  return reach >= 0 && reach < positions.high() ? std::optional(reach) : std::nullopt;
}

KeyMask ReadKeyMask(Context& c, const ValueType& scores, const Dim& past) {
  const Dim& queries = scores.shape[2];
  const Dim& keys = scores.shape[3];
  const auto lined_up = [&](Value x) {
    Dims shape = c.shape(x);
    const std::optional<Dims> joint = BroadcastTogether(c, shape, scores.shape);
    Require(joint && MayEqual(*joint, scores.shape), "the mask {} does not broadcast to the scores {}",
            ToString(shape), ToString(scores.shape));
    shape.insert(shape.begin(), 4 - shape.size(), 1);
    x = c.Reshape(x, shape);
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = shape[axis] == 1 ? 1 : scores.shape[axis];
    return c.Conform(x, shape, "the mask");
  };
  KeyMask mask;
  const auto keep_only = [&](Value kept) {
    mask.kept = mask.kept ? c.And(*mask.kept, lined_up(kept)) : lined_up(kept);
  };
  if (const auto given = c.optional_input(3)) {
    const Dim shorter = keys - c.dim(*given, -1);
    const Dim missing = c.dim(*given, -1).is_fixed() || shorter.is_fixed() ? Max(shorter, 0) : 0;
    if (c.dtype(*given) == DataType::kBool) {
      keep_only(c.Pad(*given, -1, 0, missing));
    } else {
      mask.bias = lined_up(c.Pad(c.Cast(*given, scores.dtype), -1, 0, missing, kMasked));
    }
  }
  Value before_queries = c.Index(past);
  if (c.has_input(6)) {
    Require(!c.has_input(4), "nonpad_kv_seqlen cannot be given together with past_key");
    const Value lengths = c.Reshape(c.input(6), {scores.shape[0], 1, 1, 1});
    keep_only(c.Less(c.Iota(keys), lengths));
    before_queries = c.Sub(lengths, queries);
  }
  const std::optional<int64_t> left = WindowReach(c, "left_window_size", queries + keys);
  std::optional<int64_t> right = WindowReach(c, "right_window_size", queries + keys);
  if (c.Flag("is_causal")) right = 0;
  // A band alone leaves each query a key, unless the queries go on past the last one.
  mask.may_blind = mask.kept || mask.bias || (left && (past + queries - keys).high() > *left);
  if (left || right) {
    const Value columns = ComparablePositions(c, keys, 0, queries);
    const Value rows =
        c.Add(ComparablePositions(c, queries, 1, keys), c.Cast(before_queries, c.dtype(columns)));
    std::optional<Value> band;
    if (right) band = c.Apply(Function::kLessOrEqual, {columns, *right == 0 ? rows : c.Add(rows, *right)});
    if (left) {
      const Value recent = c.Apply(Function::kLessOrEqual, {c.Sub(rows, *left), columns});
      band = band ? c.And(*band, recent) : recent;
    }
    if (mask.may_blind) keep_only(*band);
    if (!mask.kept) mask.only_band = band;
  }
  return mask;
}

/// Whether `bias` hides everything along `axes`, which stay with size 1.
Value HidesAll(Builder& b, Value bias, const Ints& axes) {
  return b.Equal(b.Reduce(ReduceKind::kMax, bias, axes), kMasked);
}

Values Attention(Context& c) {
  const DataType type = c.dtype(c.input(0));
  const Value q = HeadsFirst(c, 0, "q_num_heads");
  Value k = HeadsFirst(c, 1, "kv_num_heads");
  Value v = HeadsFirst(c, 2, "kv_num_heads");
  Require(c.has_input(4) == c.has_input(5), "past_key and past_value must be given together");
  const Dim past = c.has_input(4) ? c.dim(c.input(4), 2) : 0;
  if (c.has_input(4)) k = c.Concat({c.input(4), k}, 2);
  if (c.has_input(5)) v = c.Concat({c.input(5), v}, 2);
  const int64_t key_heads = c.Fixed(c.dim(k, 1), "the number of heads");
  const int64_t sharing = QueriesPerKey(c.dim(q, 1).value(), key_heads);
  // Query heads that share a key head get an axis of their own, along which keys and values broadcast.
  const auto grouped = [&](Value x) {
    if (sharing == 1) return x;
    const Dims s = c.shape(x);
    return c.Reshape(
        x, {s[0], s[1] == 1 ? 1 : key_heads, s[1] == 1 ? 1 : FloorDiv(s[1], key_heads), s[2], s[3]});
  };
  const Dims scores_shape{c.dim(q, 0), c.dim(q, 1), c.dim(q, 2), c.dim(k, 2)};

  const DataType wide = type == DataType::kF64 ? type : DataType::kF32;
  const KeyMask mask = ReadKeyMask(c, {wide, scores_shape}, past);
  const auto hidden = [&](Value x) { return mask.kept ? c.Where(grouped(*mask.kept), x, kMasked) : x; };
  const int64_t key_axis = sharing == 1 ? 3 : 4;

  Value keys = grouped(c.Widen(k));
  Value values = grouped(c.Cast(v, wide));
  if (mask.kept) {
    // Padding may hold anything, and neither a bias of -inf nor a weight of 0 would stop a NaN.
    const Value unseen = c.MoveAxis(HidesAll(c, hidden(c.Scalar(wide, 0)), AxisRange(2, key_axis)), -1, -2);
    if (!c.wants_output(3)) keys = c.Where(unseen, 0, keys);
    values = c.Where(unseen, 0, values);
  }

  const double scale = c.Has("scale")
                           ? c.Float("scale")
                           : 1 / std::sqrt(static_cast<double>(c.Fixed(c.dim(q, 3), "a head's size")));
  Values stages{c.Scale(c.MatMul(grouped(c.Widen(q)), c.MoveAxis(keys, -1, -2)), scale)};
  const double cap = c.Float("softcap", 0);
  stages.push_back(cap > 0 ? c.Mul(c.Apply(Function::kTanh, {c.Div(stages.back(), cap)}), cap)
                           : stages.back());
  const Value bias = hidden(mask.bias ? grouped(*mask.bias) : c.Scalar(wide, 0));
  Value biased = mask.bias || mask.kept ? c.Add(stages.back(), bias) : stages.back();
  if (mask.only_band) biased = c.Where(*mask.only_band, biased, kMasked);
  // Scores that are an output come from the keys as they are, so the padding is left out only now.
  stages.push_back(c.wants_output(3) ? hidden(biased) : biased);
  const DataType precision = c.Type("softmax_precision", wide) == DataType::kF64 ? DataType::kF64 : wide;
  stages.push_back(c.Cast(c.Softmax(c.Cast(stages.back(), precision), key_axis), wide));

  Value y = c.MatMul(stages.back(), values);
  if (mask.may_blind) {
    // A query that sees no key gives zeros. Saying so after the product lets the softmax be fused.
    const Value blind = HidesAll(c, bias, {key_axis});
    y = c.Where(blind, 0, y);
    if (c.wants_output(3)) stages.back() = c.Where(blind, 0, stages.back());
  }
  y = c.Reshape(c.Cast(y, type), {c.dim(q, 0), c.dim(q, 1), c.dim(q, 2), c.dim(v, 3)});
  if (c.rank(c.input(0)) == 3)
    y = c.Reshape(c.MoveAxis(y, 1, 2), {c.dim(y, 0), c.dim(y, 2), c.dim(y, 1) * c.dim(y, 3)});
  const int64_t shown = c.Int("qk_matmul_output_mode", 0);
  Require(shown >= 0 && shown < std::ssize(stages), "qk_matmul_output_mode {} must lie between 0 and 3",
          shown);
  return {y, k, v, c.wants_output(3) ? c.Reshape(c.Cast(stages[shown], type), scores_shape) : kOmitted};
}

Values RotaryEmbedding(Context& c) {
  const Value input = c.input(0);
  const bool packed = c.rank(input) != 4;
  const int64_t heads = c.Int("num_heads", 0);
  const Value x = c.Widen(packed ? SplitHeads(c, input, heads) : input);
  const int64_t size = c.Fixed(c.dim(x, 3), "a head's size");
  const int64_t stated = c.Int("rotary_embedding_dim", 0);
  const int64_t turned = stated == 0 ? size : stated;
  Require(turned > 0 && turned <= size && turned % 2 == 0, "{} of a head's {} elements cannot be rotated",
          turned, size);
  const auto table = [&](size_t index) {
    const Value cache = c.has_input(3) ? c.Gather(c.input(index), c.input(3), 0) : c.input(index);
    Require(c.rank(cache) == 3 && MayEqual(c.dim(cache, 2), turned / 2),
            "the cache {} must have {} angles for each position", ToString(c.type(c.input(index))),
            turned / 2);
    return c.Unsqueeze(c.Widen(cache), packed ? 2 : 1);
  };
  const Value cos = table(1);
  const Value sin = table(2);
  const bool interleaved = c.Flag("interleaved");
  const Value first = c.Slice(x, 3, 0, turned / 2, interleaved ? 2 : 1);
  const Value second = c.Slice(x, 3, interleaved ? 1 : turned / 2, turned / 2, interleaved ? 2 : 1);
  const Value real = c.Sub(c.Mul(first, cos), c.Mul(second, sin));
  const Value imaginary = c.Add(c.Mul(first, sin), c.Mul(second, cos));
  Values parts{real, imaginary};
  if (interleaved) parts = {c.Reshape(c.Stack(parts, 4), {c.dim(x, 0), c.dim(x, 1), c.dim(x, 2), turned})};
  if (turned < size) parts.push_back(c.Slice(x, 3, turned, size - turned));
  return {c.Cast(c.Reshape(c.Concat(parts, 3), c.shape(input)), c.dtype(input))};
}

/// The state is [batch, value heads, key size, value size], and a step's operands are rows against it.
struct LinearAttentionCell final : Cell {
  enum : uint8_t { kQueries, kKey, kValue, kRetention, kRate };

  Value Step(Builder& b, Recurrence& now) const override {
    const Values& x = now.sequences;
    Value& state = now.state[0];
    if (x[kRetention] != kOmitted) state = b.Mul(state, b.MoveAxis(x[kRetention], 3, 2));
    const Value value =
        x[kRate] == kOmitted ? x[kValue] : b.Mul(b.Sub(x[kValue], b.MatMul(x[kKey], state)), x[kRate]);
    state = b.Add(state, b.Mul(b.MoveAxis(x[kKey], 3, 2), value));
    const Value answers = b.MatMul(x[kQueries], state);
    return shows_state ? b.Concat({answers, state}, 2) : answers;
  }

  bool shows_state = false;  ///< Whether the state's rows follow the queries' in a step's output.
};

Values LinearAttention(Context& c) {
  const std::string_view rule = c.Choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  Require(c.has_input(4) == rule.starts_with("gated") && c.has_input(5) == rule.ends_with("delta"),
          "update_rule {} does not suit the decay and beta that are given", rule);
  c.Ignore("chunk_size");
  const int64_t key_heads = c.Int("kv_num_heads");
  const int64_t sharing = QueriesPerKey(c.Int("q_num_heads"), key_heads);
  const int64_t stated = c.Int("v_num_heads", 0);
  Require(stated == 0 || (stated > 0 && sharing == 1 && stated % key_heads == 0),
          "v_num_heads {} must be a multiple of kv_num_heads, which must equal q_num_heads", stated);
  const int64_t heads = stated == 0 ? key_heads : stated;
  const Dims query = c.shape(SplitHeads(c, c.input(0), c.Int("q_num_heads")));
  // As [time, batch, heads, rows, size].
  const auto sequence = [&](size_t index, int64_t own_heads, int64_t rows) {
    const Value x = SplitHeads(c, c.Widen(c.input(index)), own_heads * rows);
    return c.MoveAxis(c.Reshape(x, {query[0], query[1], own_heads, rows, c.dim(x, 3)}), 1, 0);
  };
  const auto for_each_value_head = [&](Value x) {
    Dims shape = c.shape(x);
    x = c.Broadcast(c.Unsqueeze(x, 3),
                    {shape[0], shape[1], key_heads, heads / key_heads, shape[3], shape[4]});
    shape[2] = heads;
    return c.Reshape(x, shape);
  };
  Recurrence recurrence;
  recurrence.sequences = {
      for_each_value_head(sequence(0, key_heads, sharing)), for_each_value_head(sequence(1, key_heads, 1)),
      sequence(2, heads, 1), c.has_input(4) ? c.Exp(sequence(4, heads, 1)) : kOmitted,
      c.has_input(5) ? sequence(5, c.Fixed(c.dim(c.input(5), -1), "the number of heads"), 1) : kOmitted};
  const Value values = recurrence.sequences[LinearAttentionCell::kValue];
  const Dims state{query[0], heads, query[3], c.dim(values, 4)};
  const auto past = c.optional_input(3);
  recurrence.state = {past ? c.Cast(c.Conform(*past, state, "past_state"), c.dtype(values))
                           : c.Full(c.dtype(values), state, 0)};

  LinearAttentionCell cell;
  cell.shows_state = c.wants_output(2);
  const Value steps = query[1] == 0
                          ? c.Full(c.dtype(values), {query[0], 0, heads, sharing + state[2], state[3]}, 0)
                          : c.MoveAxis(Recur(c, cell, recurrence), 0, 1);
  const double scale = c.Float("scale", 0);
  const Value y =
      c.Scale(c.Slice(steps, 3, 0, sharing),
              scale != 0 ? scale : 1 / std::sqrt(static_cast<double>(c.Fixed(query[3], "a head's size"))));
  const DataType state_type = c.dtype(past.value_or(c.input(0)));
  return {c.Cast(c.Reshape(y, {query[0], query[1], state[3] * heads * sharing}), c.dtype(c.input(0))),
          c.Cast(recurrence.state[0], state_type),
          cell.shows_state ? c.Cast(c.Slice(steps, 3, sharing, state[2]), state_type) : kOmitted};
}

Values CausalConvWithState(Context& c) {
  const Value w = c.input(1);
  Require(c.rank(c.input(0)) == 3 && c.rank(w) == 3 && c.dim(w, 2) != 0,
          "the input and the weight must have rank 3");
  const int64_t dilation = c.Int("dilation", 1);
  Require(dilation >= 1 && dilation <= INT32_MAX, "the dilation {} is out of range", dilation);
  const Value x = c.ChannelsLast(c.input(0));
  const Dim memory = (c.dim(w, 2) - 1) * dilation;
  const Value padded = c.has_input(3) ? c.Concat({c.ChannelsLast(c.input(3)), x}, 1) : c.Pad(x, 1, memory, 0);
  c.Equate(c.dim(padded, 1) - c.dim(x, 1), memory,
           "past_state must hold one step less than the kernel spans");
  const ops::Conv conv{.window = {.dilations = {dilation}},
                       .groups = c.Fixed(c.dim(w, 0), "the number of channels")};
  // A convolution needs one place where its kernel fits, even if there are no new steps.
  const Value fitting = c.Pad(padded, 1, 0, Max(1 - c.dim(x, 1), 0));
  Value y = c.Slice(c.Emit(conv, {fitting, ChannelsLastWeight(c, w)}), 1, 0, c.dim(x, 1));
  if (c.has_input(2)) y = c.Add(y, c.Reshape(c.input(2), {c.dim(y, 2)}));
  if (c.Choice("activation", {"none", "silu", "swish"}) != "none") y = c.Apply(Function::kSilu, {y});
  return {c.ChannelsFirst(y), c.ChannelsFirst(c.Slice(padded, 1, c.dim(x, 1), memory))};
}

constexpr Row kAttentionRows[] = {
    {"Attention", 23, Attention},
    {"CausalConvWithState", 27, InF32<CausalConvWithState>},
    {"LinearAttention", 27, LinearAttention},
    {"RotaryEmbedding", 23, RotaryEmbedding},
};

}  // namespace

Rows AttentionRows() { return kAttentionRows; }

}  // namespace omlite::importer
