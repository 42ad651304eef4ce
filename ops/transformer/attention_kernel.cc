#include <algorithm>
#include <cmath>
#include <limits>

#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/transformer/attention.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

/// The packed keys and values of one step, and the scores of some queries.
constexpr int64_t kPackedFloats = 2 * cpu::kPackedBytes / 4;
constexpr int64_t kScoreFloats = cpu::kNearBytes / 4;
constexpr int64_t kQueriesPerItem = 384;
/// Among fewer keys, finding the hidden ones costs more than multiplying them.
constexpr int64_t kLeastKeysToSkip = 48;
/// From here on, floats count as their bits do. No instruction turns f32 into i32.
constexpr float kWholeFloats = 0x1p23F;

Usage ScoresUse(const Attention& op, const Usage& use) {
  Usage scores{use.profile, use.inputs, *op.InferScores(use.inputs), use.constants};
  scores.inputs.pop_back();
  return scores;
}

Tile SameBitsAs(Tile tile, DataType dtype) {
  tile.dtype = dtype;
  return tile;
}

/// The operator's inputs whose comparison hides a key from a query.
struct Horizon {
  size_t of_keys;
  size_t of_queries;
};

/// For an epilogue that ends in Where(keys' row <= queries' column, scores, -inf), or in the same with <.
std::optional<Horizon> HorizonOf(const Expression& epilogue, const Usage& scores) {
  if (epilogue.steps.empty() || epilogue.steps.back().function != Function::kWhere) return std::nullopt;
  const auto is_floats = [&](size_t number) {
    return number > 0 && number < epilogue.inputs && scores.inputs[number + 1].dtype == DataType::kF32;
  };
  const auto is_constant_along = [&](size_t number, size_t from_back) {
    const Dims& shape = scores.inputs[number + 1].shape;
    return shape.size() < from_back || shape[shape.size() - from_back] == 1;
  };
  const std::vector<size_t>& choice = epilogue.steps.back().operands;
  if (choice[0] < epilogue.inputs || !is_floats(choice[2]) || choice[2] + 1 >= scores.constants.size())
    return std::nullopt;
  const std::optional<Tensor>& hidden = scores.constants[choice[2] + 1];
  const Expression::Step& test = epilogue.steps[choice[0] - epilogue.inputs];
  const bool hides = hidden && hidden->type().count() == 1 && hidden->values<float>()[0] == -INFINITY &&
                     (test.function == Function::kLess || test.function == Function::kLessOrEqual) &&
                     std::ranges::all_of(test.operands, is_floats) &&
                     is_constant_along(test.operands[0], 2) && is_constant_along(test.operands[1], 1);
  return hides ? std::optional(Horizon{test.operands[0] + 1, test.operands[1] + 1}) : std::nullopt;
}

class AttentionKernel {
 public:
  AttentionKernel(KernelBuilder& k, const Attention& op, const Usage& scores)
      : k_(k),
        guarded_(op.guarded),
        shape_(scores.outputs[0].shape),
        tail_(op.epilogue, scores, {true, true}) {
    tail_.Bind(k, 2, shape_);
    const GlobalTensor& values = k.input(k.input_count() - 1);
    if (shape_.back().high() >= kLeastKeysToSkip && values.dtype == DataType::kF32 &&
        values.layout.strides.back() == 1 && CanScreen(k.profile(), Opcode::kTNonFinite) &&
        k.profile().has(Opcode::kTIota))
      horizon_ = HorizonOf(op.epilogue, scores);
  }

  void Emit() {
    const Dim& queries = shape_[shape_.size() - 2];
    const Dim& keys = shape_.back();
    const Dim heads = Product(std::span(shape_).first(shape_.size() - 2));
    const int64_t width = (k_.input(0).dims().back() + k_.output().dims().back()).high();
    const int64_t most_keys = std::min(kPackedFloats / width, kScoreFloats / 12);
    key_step_ = PairedPart(keys, most_keys, isa::kPanelWidth);
    query_step_ =
        Min(Max(FloorDiv(kScoreFloats / 6, key_step_), 1), keys.is_fixed() ? kQueriesPerItem : 16) * 6;
    // Fewer queries at a time leave more keys hidden from all of them.
    if (horizon_) query_step_ = Min(query_step_, Max(RoundUp(FloorDiv(queries, 4), 6), 30));
    // Each item packs the keys again, so queries are cut only as far as there are too few heads to share out.
    const bool shared = heads.low() >= k_.profile().cores || Mod(heads, 2) == 0;
    const Dim parts = shared ? 1 : Min(1 + FloorDiv(queries, 48), 2);
    const Dim per_item = PairedPart(queries, Min(kQueriesPerItem, RoundUp(CeilDiv(queries, parts), 6)), 6);
    Dims grid(shape_.begin(), shape_.end() - 1);
    grid.back() = CeilDiv(queries, per_item);
    k_.Parallel(grid, FloorDiv(heads * keys * (queries + 4) * (width + 16), 16), [&](const Scalars& index) {
      batch_ = Leading(index, 1);
      const Range rows = PartOf(queries, per_item, index.back());
      WriteFloats(k_, MatrixOf(k_.output()).Rows(rows), [&](const Tile& out) {
        k_.If(
            Less(Scalar(key_step_), keys), [&] { EmitOnline(out, rows); },
            [&] { EmitAllKeysAtOnce(out, rows); });
      });
    });
  }

 private:
  Tile MatrixOf(const GlobalTensor& tensor) const {
    Dims shape = shape_;
    std::copy(tensor.dims().end() - 2, tensor.dims().end(), shape.end() - 2);
    return tensor.With(tensor.layout.Broadcast(shape)).Matrix(batch_);
  }

  Tile Column(const Scalar& rows, DataType dtype = DataType::kF32) {
    return k_.Temporary(isa::Space::kUb, dtype, rows, 1);
  }

  /// For each of `keys`, how many of them there are up to it, plus kWholeFloats.
  Tile Ordinals(const Range& keys) {
    const Tile bits = k_.Temporary(isa::Space::kUb, DataType::kI32, 1, keys.count);
    k_.Issue(Opcode::kTIota, {bits}, {FloatArgument(kWholeFloats + 1), 0, 1});
    return SameBitsAs(bits, DataType::kF32);
  }

  /// How many of `keys` there are up to the last that one of `queries` may see.
  Scalar CountVisible(const Range& queries, const Range& keys, const Tile& ordinals) {
    const auto side = [&](size_t input) {
      return k_.input(input).With(k_.input(input).layout.Broadcast(shape_)).Matrix(batch_);
    };
    const Tile most = Column(1);
    const Tile hidden = TemporaryLike(k_, ordinals, DataType::kBool);
    const Tile visible = TemporaryLike(k_, ordinals);
    Compute(k_, Opcode::kTRowMax, most, {side(horizon_->of_queries).Part(queries, {0, 1}).Transposed()});
    Compute(k_, Opcode::kTCmp, hidden, {most, side(horizon_->of_keys).Part({0, 1}, keys)},
            {static_cast<int64_t>(isa::Comparison::kLess)});
    Compute(k_, Opcode::kTSel, visible, {hidden, Tile::Value(kWholeFloats), ordinals});
    Compute(k_, Opcode::kTRowMax, most, {visible});
    const int64_t none = FloatArgument(kWholeFloats).low();
    return k_.Load(SameBitsAs(most, DataType::kI32), none, none + keys.count.high()) - none;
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
    const Tile packed_keys = ready(MatrixOf(k_.input(1)).Cols(keys));
    const Tile values = ready(stored_values);
    const Tile ordinals = horizon_ ? Ordinals(keys) : Tile();
    // A weight of 0 still makes NaN of a value that is not finite.
    const Scalar least =
        horizon_ ? Max(Screen(k_, Opcode::kTNonFinite, stored_values) * keys.count, fewest) : keys.count;
    k_.ForParts(rows.count, query_step_, [&](const Range& part) {
      const Range queries = {rows.first + part.first, part.count};
      const Scalar count = horizon_ ? Max(CountVisible(queries, keys, ordinals), least) : keys.count;
      k_.If(Less(0, count), [&] {
        const Range seen = {keys.first, count.Within(1, keys.count.high())};
        const Tile scores =
            k_.Temporary(isa::Space::kUb, DataType::kF32, part.count, keys.count).Cols({0, seen.count});
        Multiply(k_, scores, MatrixOf(k_.input(0)).Rows(queries), packed_keys.Cols({0, seen.count}),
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
  Dims shape_;  ///< Of the scores.
  Epilogue tail_;
  std::optional<Horizon> horizon_;
  Scalars batch_;
  Dim key_step_ = 1;
  Dim query_step_ = 1;
};

}  // namespace

Status Attention::RunsOnCore(const Usage& use) const {
  if (!use.profile.in_place)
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

void Attention::Emit(KernelBuilder& k) const { AttentionKernel(k, *this, ScoresUse(*this, k.use())).Emit(); }

}  // namespace omlite::ops
