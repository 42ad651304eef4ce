#include <algorithm>
#include <limits>

#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/transformer/attention.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

/// What a CPU's L2 cache keeps: the packed keys and values of one step, and the scores of some queries.
constexpr int64_t kPackedFloats = 64 << 10;
constexpr int64_t kScoreFloats = 8 << 10;
constexpr int64_t kQueriesPerItem = 384;

Signature ScoresUse(const Attention& op, const Signature& use) {
  Signature scores{use.profile, use.inputs, *op.InferScores(use.inputs), use.constants};
  scores.inputs.pop_back();
  return scores;
}

class AttentionKernel {
 public:
  AttentionKernel(KernelBuilder& k, const Attention& op, const Signature& scores)
      : k_(k),
        guarded_(op.guarded),
        shape_(scores.outputs[0].shape),
        tail_(op.epilogue, scores, {true, true}) {
    tail_.Bind(k, 2, shape_);
  }

  void Emit() {
    const int64_t queries = shape_[shape_.size() - 2];
    const int64_t keys = shape_.back();
    const int64_t heads = Product(shape_) / queries / keys;
    const int64_t width = k_.input(0).shape().back() + k_.output().shape().back();
    key_step_ = EvenPart(keys, std::min(kPackedFloats / width, kScoreFloats / 12), isa::kPanelWidth);
    query_step_ = std::max<int64_t>(kScoreFloats / key_step_ / 6, 1) * 6;
    // Each item packs the keys again, so queries are cut only as far as there are too few heads to share out.
    const int64_t parts = heads >= k_.profile().cores || heads % 2 == 0 || queries < 48 ? 1 : 2;
    const int64_t per_item =
        EvenPart(queries, std::min(kQueriesPerItem, RoundUp(CeilDiv(queries, parts), 6)), 6);

    Ints grid(shape_.begin(), shape_.end() - 1);
    grid.back() = CeilDiv(queries, per_item);
    k_.Parallel(grid, heads * keys * (queries + 4) * (width + 16) / 16, [&](const Scalars& index) {
      batch_ = Leading(index, 1);
      const Range rows = PartOf(queries, per_item, index.back());
      WriteFloats(k_, MatrixOf(k_.output()).Rows(rows), [&](const Tile& out) {
        key_step_ == keys ? EmitAllKeysAtOnce(out, rows) : EmitOnline(out, rows);
      });
    });
  }

 private:
  Tile MatrixOf(const GlobalTensor& tensor) const {
    Shape shape = shape_;
    std::copy(tensor.shape().end() - 2, tensor.shape().end(), shape.end() - 2);
    return tensor.With(tensor.layout.Broadcast(shape)).Matrix(batch_);
  }

  Tile Column(const Scalar& rows, DataType dtype = DataType::kF32) {
    return k_.Temporary(isa::Space::kUb, dtype, rows, 1);
  }

  /// Calls `body` with the scores of each few of `rows` against `keys`, those rows' place in `rows`, and the
  /// values.
  void ForScores(const Range& rows, const Range& keys,
                 const std::function<void(const Tile&, const Range&, const Tile&)>& body) {
    const Tile packed_keys = Packed(k_, MatrixOf(k_.input(1)).Cols(keys));
    const Tile values = Packed(k_, MatrixOf(k_.input(k_.input_count() - 1)).Rows(keys));
    k_.ForParts(rows.count, query_step_, [&](const Range& part) {
      const Range queries = {rows.first + part.first, part.count};
      const Tile scores = k_.Temporary(isa::Space::kUb, DataType::kF32, part.count, keys.count);
      Multiply(k_, scores, MatrixOf(k_.input(0)).Rows(queries), packed_keys,
               tail_.Start(k_, scores, batch_, queries, keys));
      tail_.EmitRest(k_, scores, scores, batch_, queries, keys);
      body(scores, part, values);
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
    ForScores(rows, {0, shape_.back()}, [&](const Tile& scores, const Range& part, const Tile& values) {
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
      ForScores(rows, keys, [&](const Tile& scores, const Range& part, const Tile& values) {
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
  Shape shape_;  ///< Of the scores.
  Epilogue tail_;
  Scalars batch_;
  int64_t key_step_ = 1;
  int64_t query_step_ = 1;
};

}  // namespace

Status Attention::RunsOnCore(const Signature& use) const {
  if (!use.profile.in_place)
    return FallsBack("the Cube's results reach the Vector unit only through global memory");
  const Signature scores = ScoresUse(*this, use);
  const Shape& shape = scores.outputs[0].shape;
  const Shape& out = use.outputs[0].shape;
  if (!std::equal(shape.begin(), shape.end() - 1, out.begin(), out.end() - 1))
    return FallsBack("the values widen the batch");
  const int64_t width = use.inputs[0].shape.back() + out.back();
  if (width * isa::kPanelWidth > kPackedFloats ||
      use.profile.buffer(isa::Space::kL1).bytes < 8 * kPackedFloats ||
      use.profile.buffer(isa::Space::kUb).bytes < 16 * kScoreFloats) {
    return FallsBack("a head does not fit the local buffers");
  }
  OMLITE_TRY(RequireVectorInput(use));
  return MatMul{epilogue}.RunsOnCore(scores);
}

bool Attention::Accepts(const Signature& use, size_t operand, const Layout& layout) const {
  const size_t values = use.inputs.size() - 1;
  if (operand < values) return MatMul{epilogue}.Accepts(ScoresUse(*this, use), operand, layout);
  return operand == values || AsRows(layout, layout.shape).has_value();
}

void Attention::Emit(KernelBuilder& k) const { AttentionKernel(k, *this, ScoresUse(*this, k.use())).Emit(); }

}  // namespace omlite::ops
