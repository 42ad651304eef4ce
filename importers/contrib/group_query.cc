// The attention of language models as onnxruntime-genai exports them, and their rotary embedding.

#include "omlite/importers/contrib/heads.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/importers/rows/standard.h"

namespace omlite::importer {
namespace {

/// `first` and the positions after it, as [batch or 1, count].
Value PositionsFrom(Builder& b, Value first, const Dim& count) {
  return b.Add(b.Reshape(first, {b.count(first), 1}), b.Iota(count));
}

Values ContribRotaryEmbedding(Context& c) {
  RefuseUnless(c, "is_packed_batching", 0);
  if (c.Float("scale", 1) != 1) Unsupported("the attribute 'scale' is supported only as 1");
  const Value x = c.input(0);
  const Dim length = c.dim(x, -2);
  Value positions = c.Cast(c.input(1), DataType::kI64);
  positions = c.rank(positions) < 2 ? PositionsFrom(c, c.Reshape(positions, {}), length)
                                    : c.Conform(positions, {c.dim(x, 0), length}, "position_ids");
  int64_t heads = c.Int("num_heads", 0);
  if (heads == 0 && c.rank(x) == 3) {
    heads = c.Fixed(c.Divide(c.dim(x, 2), c.dim(c.input(2), 1) * 2, "the input does not divide into heads"),
                    "the number of heads");
  }
  return {Standard(c, "RotaryEmbedding", {x, c.input(2), c.input(3), positions},
                   {{"num_heads", heads},
                    {"interleaved", c.Int("interleaved", 0)},
                    {"rotary_embedding_dim", c.Int("rotary_embedding_dim", 0)}})};
}

class GroupQueryLayer {
 public:
  explicit GroupQueryLayer(Context& c)
      : c_(c), query_heads_(HeadCount(c, "num_heads")), key_heads_(HeadCount(c, "kv_num_heads")) {
    Require(query_heads_ % key_heads_ == 0, "{} query heads cannot share {} key heads", query_heads_,
            key_heads_);
    RefuseOtherForms();
    ReadOperands();
    slides_ = c.Flag("sliding_window_cache");
    slides_ ? ReadWindow() : ReadLengths();
  }

  Values Run() {
    if (c_.Flag("do_rotary")) Rotate();
    const Value k = Attended(kPastKey, heads_.k);
    const Value v = Attended(kPastValue, heads_.v);
    Value scores = ScaledScores(c_, Grouped(heads_.q), Grouped(k));
    if (const float cap = c_.Float("softcap", 0); cap > 0)
      scores = c_.Mul(c_.Apply(Function::kTanh, {c_.Div(scores, cap)}), cap);
    if (c_.has_input(kBias)) {
      const Value bias = AttentionBias(c_, c_.input(kBias), {batch_, query_heads_, queries_, total_});
      scores = c_.Add(scores, Grouped(c_.Pad(bias, 3, 0, keys_ - total_)));
    }
    const Value y = c_.MatMul(Weights(Masked(scores)), Grouped(v));
    return {JoinHeads(c_, c_.Reshape(y, c_.shape(heads_.q))), Present(k), Present(v)};
  }

 private:
  enum : uint8_t { kPastKey = 3, kPastValue, kLastKeys, kTotal, kCos, kSin, kPositions, kBias, kSinks };

  void RefuseOtherForms() {
    c_.Choice("k_quant_type", {"NONE"});
    c_.Choice("v_quant_type", {"NONE"});
    size_t index = kSinks;
    for (const char* name : {"k_scale", "v_scale", "q_norm_weight", "k_norm_weight", "query_seqlens"})
      RefuseInput(c_, ++index, name);
    // These matter only with what is refused.
    for (const char* name :
         {"kv_cache_bit_width", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon", "qk_output"})
      c_.Ignore(name);
    c_.Ignore("rotary_interleaved");
  }

  void ReadOperands() {
    Require(c_.has_input(1) == c_.has_input(2), "key and value must be given together");
    Require(c_.has_input(kPastKey) == c_.has_input(kPastValue),
            "past_key and past_value must be given together");
    if (c_.has_input(1)) {
      heads_ = {IntoHeads(c_, c_.input(0), query_heads_), IntoHeads(c_, c_.input(1), key_heads_),
                IntoHeads(c_, c_.input(2), key_heads_)};
    } else {
      const Value all = IntoHeads(c_, c_.input(0), query_heads_ + (2 * key_heads_));
      const Values parts = SplitInto(c_, all, 1, {query_heads_, key_heads_, key_heads_});
      heads_ = {parts[0], parts[1], parts[2]};
    }
    batch_ = c_.dim(heads_.q, 0);
    queries_ = c_.dim(heads_.q, 2);
    const Dims shape{batch_, key_heads_, queries_, c_.dim(heads_.q, 3)};
    heads_.k = c_.Conform(heads_.k, shape, "the key");
    heads_.v = c_.Conform(heads_.v, shape, "the value");
    const Value last_keys = c_.Conform(c_.Flatten(c_.input(kLastKeys)), {batch_}, "seqlens_k");
    lengths_ = c_.Add(c_.Cast(last_keys, DataType::kI64), 1);
  }

  /// A past of open length is a cache that grows by each step's keys. One of fixed length may also be a
  /// buffer with room for them.
  void ReadLengths() {
    past_ = c_.has_input(kPastKey) ? c_.dim(c_.input(kPastKey), 2) : 0;
    const Dim most = past_ + queries_;
    total_ = c_.ToDim(c_.input(kTotal), "total_sequence_length");
    const bool grows = past_ == 0 || (!past_.is_fixed() && !total_.depends_on_data());
    constexpr std::string_view kMismatch = "total_sequence_length does not suit the past and the new tokens";
    c_.RequireAtMost(queries_, total_, kMismatch);
    if (grows) c_.Equate(total_, most, kMismatch);
    total_ = grows ? most : c_.AsSize(total_, most, kMismatch);
    keys_ = grows ? most : Max(total_, past_);

    appends_ = grows && (past_ == 0 || batch_ == 1);
    if (appends_ && past_ != 0) {
      c_.Equate(Min(past_, most - 1 - c_.ToDim(c_.input(kLastKeys), "seqlens_k")), 0,
                "a single sequence cannot go on after padding; drop the padding from its cache and mask");
    }
    // The first prompt starts at 0, and any padding follows it. Later tokens end where their sample does.
    starts_ = appends_ ? c_.IndexList({past_})
                       : c_.Where(c_.Equal(c_.Index(total_), queries_), 0, c_.Sub(lengths_, queries_));
  }

  /// A sliding cache keeps its size, and holds only the latest keys, from its first row on.
  void ReadWindow() {
    RefuseInput(c_, kBias, "attention_bias");
    const int64_t window = c_.Int("local_window_size", -1);
    Require(window > 0 && c_.has_input(kPastKey), "a sliding cache needs a past and local_window_size");
    past_ = c_.dim(c_.input(kPastKey), 2);
    c_.RequireAtMost(window, past_, "a sliding cache must have room for local_window_size keys");
    keys_ = past_ + queries_;
    const Value total = c_.Cast(c_.Reshape(c_.input(kTotal), {}), DataType::kI64);
    starts_ = c_.Where(c_.Equal(total, queries_), 0, c_.Sub(lengths_, queries_));
  }

  /// The position in the first row of a sliding cache, as [batch, 1], once it has seen `count` keys. When it
  /// is full, it drops all that it can spare.
  Value FirstHeld(Value count) {
    const Dim spare = Max(past_ - c_.Int("local_window_size") + 1, 1);
    return c_.Trail(c_.Mul(c_.Div(c_.Max(c_.Add(count, spare - 1 - past_), 0), spare), spare), 1);
  }

  /// Those of a sliding cache's rows and then of the new keys, as [batch, keys]. An unused row has one that
  /// no query reaches.
  Value SlidingPositions() {
    const Value held = c_.Add(FirstHeld(starts_), c_.Iota(past_));
    const Value used =
        c_.Where(c_.Less(held, c_.Trail(starts_, 1)), held, c_.Trail(c_.Add(starts_, queries_), 1));
    return c_.Concat({used, PositionsFrom(c_, starts_, queries_)}, 1);
  }

  /// `rows`, which is [batch, 1, count], picks from each head of `all`.
  Value RowsOfHeads(Value all, Value rows) {
    const Dim each = c_.dim(all, 2);
    const Value first_rows = c_.Reshape(c_.Mul(c_.Iota(batch_ * key_heads_), each), {batch_, key_heads_, 1});
    return c_.Gather(c_.Reshape(all, {batch_ * key_heads_ * each, c_.dim(all, 3)}), c_.Add(first_rows, rows),
                     0);
  }

  Value Present(Value attended) {
    if (!slides_) return attended;
    const Value start = c_.Trail(starts_, 1);
    const Value position = c_.Add(FirstHeld(lengths_), c_.Iota(past_));
    const Value rows = c_.Where(c_.Less(position, start), c_.Sub(position, FirstHeld(starts_)),
                                c_.Add(c_.Sub(position, start), past_));
    return RowsOfHeads(attended, c_.Unsqueeze(c_.Min(rows, keys_ - 1), 1));
  }

  void Rotate() {
    const Value positions = c_.has_input(kPositions)
                                ? c_.Conform(c_.input(kPositions), {batch_, queries_}, "position_ids")
                                : PositionsFrom(c_, starts_, queries_);
    const Attributes how{
        {"interleaved", c_.Int("rotary_interleaved", 0)},
        {"rotary_embedding_dim", c_.Fixed(c_.dim(c_.input(kCos), 1) * 2, "the rotated size")}};
    for (Value* x : {&heads_.q, &heads_.k})
      *x = Standard(c_, "RotaryEmbedding", {*x, c_.input(kCos), c_.input(kSin), positions}, how);
  }

  /// Each sample's past up to its start, then `added`, then zeros. Or all of a sliding cache, and then
  /// `added`.
  Value Attended(size_t index, Value added) {
    if (!c_.has_input(index)) return added;
    const Dim size = c_.dim(added, 3);
    const Value past = c_.Conform(c_.input(index), {batch_, key_heads_, past_, size}, "the past");
    if (slides_) return c_.Concat({past, added}, 2);
    if (appends_) {
      // In the cache's own type, so that it can grow where it lies.
      const DataType stored = c_.stored_type();
      return c_.Cast(c_.Concat({c_.Cast(past, stored), c_.Cast(added, stored)}, 2), c_.dtype(past));
    }

    const Dim rows = past_ + queries_ + 1;
    const Value all = c_.Pad(c_.Concat({past, added}, 2), 2, 0, 1);
    const Value start = c_.Trail(starts_, 2);
    const Value place = c_.Iota(keys_);
    const Value row =
        c_.Where(c_.Less(place, start), place, c_.Min(c_.Add(c_.Sub(place, start), past_), rows - 1));
    return RowsOfHeads(all, row);
  }

  /// Gives the query heads that share a key head an axis of their own, along which keys and values broadcast.
  Value Grouped(Value x) {
    if (query_heads_ == key_heads_) return x;
    const Dims shape = c_.shape(x);
    const Dim groups = Min(shape[1], key_heads_);
    return c_.Reshape(x, {shape[0], groups, FloorDiv(shape[1], groups), shape[2], shape[3]});
  }

  Value Masked(Value scores) {
    const int64_t window = c_.Int("local_window_size", -1);
    const bool causal = c_.Flag("causal", true);
    Require(window != 0 && (causal || window < 0), "local_window_size cannot be {}", window);
    const Value columns =
        slides_ ? Grouped(c_.Reshape(c_.Cast(SlidingPositions(), DataType::kF32), {batch_, 1, 1, keys_}))
                : ComparablePositions(c_, keys_, 0, queries_);
    const auto beside_columns = [&](Value positions) {
      return c_.Cast(c_.Trail(c_.Unsqueeze(positions, 1), 1), c_.dtype(columns));
    };
    const Value own = PositionsFrom(c_, starts_, queries_);
    const Value last = c_.Trail(c_.Sub(lengths_, 1), 1);
    const Value newest = Grouped(beside_columns(causal ? c_.Min(own, last) : last));
    scores = c_.Where(c_.Apply(Function::kLessOrEqual, {columns, newest}), scores, kHiddenScore);
    if (window < 0 || (!slides_ && window >= keys_.high())) return scores;
    return c_.Where(c_.Less(c_.Sub(newest, window), columns), scores, kHiddenScore);
  }

  /// A sink is one more score, whose weight goes to no value.
  Value Weights(Value scores) {
    const int64_t axis = c_.rank(scores) - 1;
    const bool smooth = c_.Int("smooth_softmax", 0) == 1;
    if (!smooth && !c_.has_input(kSinks)) return c_.Softmax(scores, axis);
    const Value sinks = c_.has_input(kSinks) ? Grouped(c_.Reshape(c_.input(kSinks), {1, query_heads_, 1, 1}))
                                             : c_.Scalar(c_.dtype(scores), 0);
    Dims column = c_.shape(scores);
    column.back() = 1;
    return c_.Slice(c_.Softmax(c_.Concat({scores, c_.Broadcast(sinks, column)}, axis), axis), axis, 0, keys_);
  }

  Context& c_;
  int64_t query_heads_;
  int64_t key_heads_;
  Heads heads_{};
  Dim batch_;
  Dim queries_;
  Dim past_;
  Dim total_;
  Dim keys_;  ///< How many the queries meet.
  bool slides_ = false;
  bool appends_ = false;  ///< Whether every sample's new keys follow the whole past.
  Value lengths_{};       ///< i64[batch]: how many keys each sample has after this step.
  Value starts_{};        ///< i64[batch or 1]: the position of its first new key.
};

Values GroupQueryAttention(Context& c) { return GroupQueryLayer(c).Run(); }

constexpr Row kGroupQueryRows[] = {
    {"GroupQueryAttention", 1, InF32<GroupQueryAttention>,
     "No quantized cache, norm weights, `query_seqlens` or `output_qk`."},
    {"RotaryEmbedding", 1, ContribRotaryEmbedding, "No packed batches."},
};

}  // namespace

Rows GroupQueryRows() { return kGroupQueryRows; }

}  // namespace omlite::importer
