#include "omlite/ops/transformer/horizon.h"

#include <algorithm>
#include <cmath>

#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/math/expression_kernel.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

/// From here on, floats count as their bits do. No instruction turns f32 into i32.
constexpr float kWholeFloats = 0x1p23F;

Tile SameBitsAs(Tile tile, DataType dtype) {
  tile.dtype = dtype;
  return tile;
}

/// Whether the tensor is f32, with neighbours on that axis side by side.
bool HasFloatRuns(const GlobalTensor& tensor, size_t from_back) {
  return tensor.dtype == DataType::kF32 && tensor.layout.strides[tensor.dims().size() - from_back] == 1;
}

}  // namespace

std::optional<Horizon> Horizon::Of(const KernelBuilder& k, const Expression& epilogue, const Dims& scores) {
  if (epilogue.steps.empty() || !HasFloatRuns(k.input(k.input_count() - 1), 1) ||
      !CanScreen(k.profile(), Opcode::kTNonFinite) || !k.profile().has(Opcode::kTIota))
    return std::nullopt;
  // Value n of the epilogue is input n + 1 of the operator.
  const auto is_floats = [&](size_t number) {
    return number > 0 && number < epilogue.inputs && k.input(number + 1).dtype == DataType::kF32;
  };
  const auto is_constant_along = [&](size_t number, size_t from_back) {
    const Dims& shape = k.input(number + 1).dims();
    return shape.size() < from_back || shape[shape.size() - from_back] == 1;
  };
  const Expression::Step& last = epilogue.steps.back();
  if (last.function == Function::kAdd) {
    const auto mask = std::ranges::find_if(last.operands, is_floats);
    if (mask == last.operands.end() || is_constant_along(*mask, 1) || is_constant_along(*mask, 2) ||
        !HasFloatRuns(k.input(*mask + 1), 1) || !HasFloatRuns(k.input(1), 2))
      return std::nullopt;
    // A hidden score must be finite whenever the keys are.
    for (size_t number = 1; number < epilogue.inputs; ++number) {
      if (number != *mask && (!k.input(number + 1).constant || Product(k.input(number + 1).dims()) != 1))
        return std::nullopt;
    }
    const auto scales = [](const Expression::Step& step) {
      return step.function == Function::kMul || step.function == Function::kDiv ||
             step.function == Function::kTanh;
    };
    if (CountReads(epilogue, *mask) > 1 ||
        !std::all_of(epilogue.steps.begin(), epilogue.steps.end() - 1, scales))
      return std::nullopt;
    return Horizon(scores, *mask + 1, std::nullopt);
  }
  if (last.function != Function::kWhere || last.operands[0] < epilogue.inputs || !is_floats(last.operands[2]))
    return std::nullopt;
  const std::optional<Tensor>& hidden = k.input(last.operands[2] + 1).constant;
  const Expression::Step& test = epilogue.steps[last.operands[0] - epilogue.inputs];
  const bool hides = hidden && hidden->type().count() == 1 && hidden->values<float>()[0] == -INFINITY &&
                     (test.function == Function::kLess || test.function == Function::kLessOrEqual) &&
                     std::ranges::all_of(test.operands, is_floats) &&
                     is_constant_along(test.operands[0], 2) && is_constant_along(test.operands[1], 1);
  return hides ? std::optional(Horizon(scores, test.operands[0] + 1, test.operands[1] + 1)) : std::nullopt;
}

// For each key, how many there are up to it, plus kWholeFloats.
Tile Horizon::Ordinals(KernelBuilder& k, const Range& keys) {
  const Tile bits = k.Temporary(isa::Space::kUb, DataType::kI32, 1, keys.count);
  k.Issue(Opcode::kTIota, {bits}, {FloatArgument(kWholeFloats + 1), 0, 1});
  return SameBitsAs(bits, DataType::kF32);
}

// A weight of 0 makes NaN of a value that is not finite, as adding -inf does of such a score.
Scalar Horizon::MustSeeAll(KernelBuilder& k, const Tile& keys, const Tile& values) const {
  const Scalar for_values = Screen(k, Opcode::kTNonFinite, values);
  return of_queries_ ? for_values : Max(for_values, Screen(k, Opcode::kTNonFinite, keys.Transposed()));
}

Scalar Horizon::CountVisible(KernelBuilder& k, const Scalars& batch, const Range& queries, const Range& keys,
                             const Tile& ordinals) const {
  const auto side = [&](size_t input) {
    return k.input(input).With(k.input(input).layout.Broadcast(scores_)).Matrix(batch);
  };
  const Tile most = k.Temporary(isa::Space::kUb, DataType::kF32, 1, 1);
  const Tile hidden = TemporaryLike(k, ordinals, DataType::kBool);
  const Tile visible = TemporaryLike(k, ordinals);
  if (of_queries_) {
    Compute(k, Opcode::kTRowMax, most, {side(*of_queries_).Part(queries, {0, 1}).Transposed()});
    Compute(k, Opcode::kTCmp, hidden, {most, side(of_keys_).Part({0, 1}, keys)},
            {static_cast<int64_t>(isa::Comparison::kLess)});
  } else {
    Compute(k, Opcode::kTColMax, visible, {side(of_keys_).Part(queries, keys)});
    Compute(k, Opcode::kTCmp, hidden, {visible, Tile::Value(-INFINITY)},
            {static_cast<int64_t>(isa::Comparison::kEqual)});
  }
  Compute(k, Opcode::kTSel, visible, {hidden, Tile::Value(kWholeFloats), ordinals});
  Compute(k, Opcode::kTRowMax, most, {visible});
  const int64_t none = FloatArgument(kWholeFloats).low();
  return k.Load(SameBitsAs(most, DataType::kI32), none, none + keys.count.high()) - none;
}

}  // namespace omlite::ops
