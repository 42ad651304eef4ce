#include <algorithm>
#include <limits>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/transformer/attention.h"
#include "omlite/ops/transformer/horizon.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

/// The packed keys and values of one step, and the scores of some queries.
constexpr int64_t kPackedFloats = 2 * cpu::kPackedBytes / 4;
constexpr int64_t kScoreFloats = cpu::kNearBytes / 4;
constexpr int64_t kQueriesPerItem = 384;
/// Among fewer keys, finding the hidden ones costs more than multiplying them.
constexpr int64_t kLeastKeysToSkip = 48;

Usage ScoresUse(const Attention& op, const Usage& use) {
  Usage scores{use.profile, use.inputs, *op.InferScores(use.inputs), use.constants};
  scores.inputs.pop_back();
  return scores;
}

/// Whether the last batch axis has several heads, with the same keys and values.
bool HeadsShareKeys(const KernelBuilder& k) {
  const auto heads = [](const Dims& shape) { return shape.size() < 3 ? Dim(1) : shape[shape.size() - 3]; };
  return heads(k.output().dims()) != 1 && heads(k.input(1).dims()) == 1 &&
         heads(k.input(k.input_count() - 1).dims()) == 1;
}

class AttentionKernel {
 public:
  /// For `one_query`, it serves only runs with a single query, and takes the heads on the last batch axis for
  /// its rows if they share their keys and values.
  AttentionKernel(KernelBuilder& k, const Attention& op, const Usage& scores, bool one_query)
      : k_(k),
        guarded_(op.guarded),
        one_query_(one_query),
        given_(scores.outputs[0].shape),
        tail_(op.epilogue, scores, {true, true}) {
    tail_.Bind(k, 2, given_);
    tail_.Rearrange([&](const Layout& layout) { return Arranged(layout); });
    shape_ = Arranged(Layout::Dense(given_)).shape;
    if (!one_query && shape_.back().high() >= kLeastKeysToSkip)
      horizon_ = Horizon::Of(k, op.epilogue, given_);
    PlanSteps();
  }

  /// Its last axis cuts the queries.
  Dims Grid() const {
    Dims grid(shape_.begin(), shape_.end() - 1);
    grid.back() = CeilDiv(queries(), per_item_);
    return grid;
  }

  Dim Cycles() const { return FloorDiv(heads() * shape_.back() * (queries() + 4) * (width() + 16), 16); }

  void EmitItem(const Scalars& index) {
    batch_ = Leading(index, 1);
    const Range rows = PartOf(queries(), per_item_, index.back());
    WriteFloats(k_, QueryRows(k_.output()).Rows(rows), [&](const Tile& out) {
      k_.If(
          Less(Scalar(key_step_), shape_.back()), [&] { EmitOnline(out, rows); },
          [&] { EmitAllKeysAtOnce(out, rows); });
    });
  }

 private:
  const Dim& queries() const { return shape_[shape_.size() - 2]; }
  Dim heads() const { return Product(std::span(shape_).first(shape_.size() - 2)); }
  int64_t width() const { return (k_.input(0).dims().back() + k_.output().dims().back()).high(); }

  void PlanSteps() {
    const Dim& keys = shape_.back();
    key_step_ = PairedPart(keys, std::min(kPackedFloats / width(), kScoreFloats / 12), isa::kPanelWidth);
    query_step_ =
        Min(Max(FloorDiv(kScoreFloats / 6, key_step_), 1), keys.is_fixed() ? kQueriesPerItem : 16) * 6;
    // Fewer queries at a time leave more keys hidden from all of them.
    if (horizon_) query_step_ = Min(query_step_, Max(RoundUp(FloorDiv(queries(), 4), 6), 30));
    // Each item packs the keys again, so queries are cut only as far as there are too few heads to share out.
    const bool shared = heads().low() >= k_.profile().cores || Mod(heads(), 2) == 0;
    const Dim parts = shared ? 1 : Min(1 + FloorDiv(queries(), 48), 2);
    per_item_ = PairedPart(queries(), Min(kQueriesPerItem, RoundUp(CeilDiv(queries(), parts), 6)), 6);
  }

  /// For an operand with a row for each query.
  Layout Arranged(const Layout& layout) const {
    if (!one_query_) return layout;
    const size_t rows = layout.shape.size() - 2;
    Layout single = layout.Sliced(static_cast<int64_t>(rows), 0, 1);
    if (!HeadsShareKeys(k_)) return single;
    std::swap(single.shape[rows], single.shape[rows - 1]);
    std::swap(single.strides[rows], single.strides[rows - 1]);
    return single;
  }

  static Layout Spread(const GlobalTensor& tensor, Dims shape) {
    std::copy(tensor.dims().end() - 2, tensor.dims().end(), shape.end() - 2);
    return tensor.layout.Broadcast(shape);
  }

  Tile QueryRows(const GlobalTensor& tensor) const {
    return tensor.With(Arranged(Spread(tensor, given_))).Matrix(batch_);
  }
  /// For the keys and values.
  Tile MatrixOf(const GlobalTensor& tensor) const {
    return tensor.With(Spread(tensor, shape_)).Matrix(batch_);
  }

  Tile Column(const Scalar& rows, DataType dtype = DataType::kF32) {
    return k_.Temporary(isa::Space::kUb, dtype, rows, 1);
  }

  /// Calls `body` with the scores of each few of `rows` against `keys`, those rows' place in `rows`, and the
  /// values. Keys at the end that are hidden from all of those rows may be left out, down to the `fewest`,
  /// which is 0 or 1.
  void ForScores(const Range& rows, const Range& keys, int64_t fewest,
                 const std::function<void(const Tile&, const Range&, const Tile&)>& body) {
    const Tile stored_values = MatrixOf(k_.input(k_.input_count() - 1)).Rows(keys);
    const auto ready = [&](const Tile& b) {
      return rows.count.high() <= cpu::kUnpackedRows ? b : Packed(k_, b);
    };
    const Tile stored_keys = MatrixOf(k_.input(1)).Cols(keys);
    const Tile packed_keys = ready(stored_keys);
    const Tile values = ready(stored_values);
    const Tile ordinals = horizon_ ? Horizon::Ordinals(k_, keys) : Tile();
    const Scalar least = horizon_
                             ? Max(horizon_->MustSeeAll(k_, stored_keys, stored_values) * keys.count, fewest)
                             : keys.count;
    k_.ForParts(rows.count, query_step_, [&](const Range& part) {
      const Range queries = {rows.first + part.first, part.count};
      const Scalar count =
          horizon_ ? Max(horizon_->CountVisible(k_, batch_, queries, keys, ordinals), least) : keys.count;
      k_.If(Less(0, count), [&] {
        const Range seen = {keys.first, count.Within(1, keys.count.high())};
        const Tile scores =
            k_.Temporary(isa::Space::kUb, DataType::kF32, part.count, keys.count).Cols({0, seen.count});
        Multiply(k_, scores, QueryRows(k_.input(0)).Rows(queries), packed_keys.Cols({0, seen.count}),
                 tail_.Start(k_, scores, batch_, queries, seen));
        tail_.EmitRest(k_, scores, scores, batch_, queries, seen);
        body(scores, part, values.Rows({0, seen.count}));
      });
    });
  }

  /// `witness` has a column that is NaN where the row's softmax is.
  void Guard(const Tile& out, const Tile& witness) {
    if (!guarded_) return;
    const Tile is_number = Column(out.rows, DataType::kBool);
    Compute(k_, Opcode::kTCmp, is_number, {witness, witness},
            {static_cast<int64_t>(isa::Comparison::kEqual)});
    Compute(k_, Opcode::kTSel, out, {is_number, out, Tile::Value(0)});
  }

  void EmitAllKeysAtOnce(const Tile& all, const Range& rows) {
    ForScores(rows, {0, key_step_}, 1, [&](const Tile& scores, const Range& part, const Tile& values) {
      const Tile out = all.Rows(part);
      Compute(k_, Opcode::kTRowSoftmax, scores, {scores});
      Multiply(k_, out, scores, values, {});
      Guard(out, scores.Cols({0, 1}));
    });
  }

  /// Each row keeps its largest score so far, and its sum and result relative to that.
  void EmitOnline(const Tile& out, const Range& rows) {
    const Tile largest = Column(rows.count);
    const Tile sums = Column(rows.count);
    // Finite, so that a first step whose keys are all masked does not make NaN.
    Compute(k_, Opcode::kTMov, largest, {Tile::Value(std::numeric_limits<float>::lowest())});
    Compute(k_, Opcode::kTMov, sums, {Tile::Value(0)});
    Compute(k_, Opcode::kTMov, out, {Tile::Value(0)});
    k_.ForParts(shape_.back(), key_step_, [&](const Range& keys) {
      ForScores(rows, keys, 0, [&](const Tile& scores, const Range& part, const Tile& values) {
        const Tile fresh = Column(part.count);
        const Tile decay = Column(part.count);
        Compute(k_, Opcode::kTRowMax, fresh, {scores});
        Compute(k_, Opcode::kTMax, fresh, {fresh, largest.Rows(part)});
        Compute(k_, Opcode::kTSub, decay, {largest.Rows(part), fresh});
        Compute(k_, Opcode::kTExp, decay, {decay});
        Compute(k_, Opcode::kTMov, largest.Rows(part), {fresh});
        Compute(k_, Opcode::kTSub, scores, {scores, fresh});
        Compute(k_, Opcode::kTExp, scores, {scores});
        Compute(k_, Opcode::kTRowSum, fresh, {scores});
        Compute(k_, Opcode::kTFma, sums.Rows(part), {sums.Rows(part), decay, fresh});
        Compute(k_, Opcode::kTMul, out.Rows(part), {out.Rows(part), decay});
        Multiply(k_, out.Rows(part), scores, values, {.addend = out.Rows(part)});
      });
    });
    Compute(k_, Opcode::kTDiv, out, {out, sums});
    Compute(k_, Opcode::kTDiv, sums, {sums, sums});
    Guard(out, sums);
  }

  KernelBuilder& k_;
  bool guarded_;
  bool one_query_;
  Dims given_;  ///< The shape of the scores.
  Dims shape_;  ///< The same as it is arranged.
  Epilogue tail_;
  std::optional<Horizon> horizon_;
  Scalars batch_;
  Dim key_step_ = 1;
  Dim query_step_ = 1;
  Dim per_item_ = 1;
};

}  // namespace

Status Attention::RunsOnCore(const Usage& use) const {
  if (!CoreOf(use.profile).traits().keeps_sums_local)
    return FallsBack("the Cube's results reach the Vector unit only through global memory");
  const Usage scores = ScoresUse(*this, use);
  const Dims& shape = scores.outputs[0].shape;
  const Dims& out = use.outputs[0].shape;
  if (!std::equal(shape.begin(), shape.end() - 1, out.begin(), out.end() - 1))
    return FallsBack("the values widen the batch");
  if (shape.back().low() < 1) return FallsBack("it may have no keys");
  const int64_t width = (use.inputs[0].shape.back() + out.back()).high();
  if (width * isa::kPanelWidth > kPackedFloats ||
      use.profile.buffer(isa::Space::kL1).bytes < 8 * kPackedFloats ||
      use.profile.buffer(isa::Space::kUb).bytes < 16 * kScoreFloats) {
    return FallsBack("a head does not fit the local buffers");
  }
  OMLITE_TRY(RequireVectorInput(use));
  return MatMul{epilogue}.RunsOnCore(scores);
}

bool Attention::Accepts(const Usage& use, size_t operand, const Layout& layout) const {
  const size_t values = use.inputs.size() - 1;
  if (operand < values) return MatMul{epilogue}.Accepts(ScoresUse(*this, use), operand, layout);
  return operand == values || AsRows(layout, layout.shape).has_value();
}

void Attention::Emit(KernelBuilder& k) const {
  const Usage scores = ScoresUse(*this, k.use());
  const Dims& shape = scores.outputs[0].shape;
  const Dim& queries = shape[shape.size() - 2];
  AttentionKernel any(k, *this, scores, false);
  // A decoder's step has one query for all that its cache holds.
  if (queries.low() != 1 || queries == shape.back())
    return k.Parallel(any.Grid(), any.Cycles(), [&](const Scalars& index) { any.EmitItem(index); });
  AttentionKernel step(k, *this, scores, true);
  const Dim several = Min(queries - 1, 1);
  Dims grid = any.Grid();
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    const Dim fewer = step.Grid()[axis];
    if (fewer != grid[axis])
      grid[axis] = Max(Max(fewer * (1 - several), grid[axis] * several), Min(fewer, 1));
  }
  k.Parallel(grid, any.Cycles(), [&](const Scalars& index) {
    k.If(several, [&] { any.EmitItem(index); }, [&] { step.EmitItem(index); });
  });
}

}  // namespace omlite::ops
