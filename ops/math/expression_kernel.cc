#include "omlite/ops/math/expression_kernel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "omlite/backend/isa/legality.h"
#include "omlite/backend/isa/table.h"
#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/lowerings.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/math/whole_kernel.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

std::optional<Opcode> InstructionFor(Function function) {
  switch (function) {
    case Function::kCast:
      return Opcode::kTCvt;
    case Function::kAdd:
      return Opcode::kTAdd;
    case Function::kSub:
      return Opcode::kTSub;
    case Function::kMul:
      return Opcode::kTMul;
    case Function::kDiv:
      return Opcode::kTDiv;
    case Function::kMin:
      return Opcode::kTMin;
    case Function::kMax:
      return Opcode::kTMax;
    case Function::kPRelu:
      return Opcode::kTPRelu;
    case Function::kAbs:
      return Opcode::kTAbs;
    case Function::kNeg:
      return Opcode::kTNeg;
    case Function::kRelu:
      return Opcode::kTRelu;
    case Function::kExp:
      return Opcode::kTExp;
    case Function::kLog:
      return Opcode::kTLog;
    case Function::kSqrt:
      return Opcode::kTSqrt;
    case Function::kReciprocal:
      return Opcode::kTRecip;
    case Function::kErf:
      return Opcode::kTErf;
    case Function::kTanh:
      return Opcode::kTTanh;
    case Function::kSigmoid:
    case Function::kGeluTanh:
      return Opcode::kTSigmoid;
    case Function::kGelu:
      return Opcode::kTGelu;
    case Function::kSilu:
      return Opcode::kTSilu;
    case Function::kEqual:
    case Function::kLess:
    case Function::kLessOrEqual:
      return Opcode::kTCmp;
    case Function::kFloor:
    case Function::kCeil:
    case Function::kRound:
      return Opcode::kTCvtRound;
    case Function::kQuantize:
      return Opcode::kTQuant;
    case Function::kDequantize:
      return Opcode::kTDequant;
    case Function::kWhere:
      return Opcode::kTSel;
    case Function::kExpm1:
      return Opcode::kTExpm1;
    case Function::kSoftplus:
      return Opcode::kTSoftplus;
    case Function::kSin:
      return Opcode::kTSin;
    case Function::kCos:
      return Opcode::kTCos;
    case Function::kTan:
      return Opcode::kTTan;
    case Function::kAsin:
      return Opcode::kTAsin;
    case Function::kAcos:
      return Opcode::kTAcos;
    case Function::kAtan:
      return Opcode::kTAtan;
    case Function::kSinh:
      return Opcode::kTSinh;
    case Function::kCosh:
      return Opcode::kTCosh;
    case Function::kAsinh:
      return Opcode::kTAsinh;
    case Function::kAcosh:
      return Opcode::kTAcosh;
    case Function::kAtanh:
      return Opcode::kTAtanh;
    case Function::kPow:
      return Opcode::kTPow;
    case Function::kMod:
      return Opcode::kTRem;
    case Function::kFMod:
      return Opcode::kTFmod;
    case Function::kSign:
    case Function::kIsNaN:
    case Function::kIsInf:
      return Opcode::kTAbs;  // stands for the several that EmitAction writes
    default:
      return std::nullopt;
  }
}

/// One instruction, which may stand for two steps.
struct Action {
  Function function;
  Opcode opcode;
  std::vector<size_t> operands;
  Scalars arguments;
  size_t result;
  DataType dtype;
};

std::optional<float> BoundOf(const Tiles& inputs, size_t number) {
  if (number >= inputs.size() || !inputs[number].is_value()) return std::nullopt;
  const auto value = std::bit_cast<float>(static_cast<uint32_t>(inputs[number].offset.low()));
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

Action ActionFor(const Expression::Step& step, size_t result, const Tiles& inputs) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  Action action{step.function, *InstructionFor(step.function), step.operands, {}, result, DataType::kF32};
  if (action.opcode == Opcode::kTCvt) action.dtype = step.to;
  if (step.function == Function::kIsNaN || step.function == Function::kIsInf) action.dtype = DataType::kBool;
  if (action.opcode == Opcode::kTQuant) action.dtype = inputs[step.operands[2]].dtype;
  if (action.opcode == Opcode::kTCvtRound) {
    using enum isa::Rounding;
    action.arguments = {static_cast<int64_t>(step.function == Function::kFloor  ? kFloor
                                             : step.function == Function::kCeil ? kCeil
                                                                                : kRint)};
  }
  if (action.opcode == Opcode::kTCmp) {
    action.dtype = DataType::kBool;
    using enum isa::Comparison;
    action.arguments = {static_cast<int64_t>(step.function == Function::kEqual  ? kEqual
                                             : step.function == Function::kLess ? kLess
                                                                                : kLessOrEqual)};
  }
  if (action.opcode == Opcode::kTMax || action.opcode == Opcode::kTMin) {
    if (BoundOf(inputs, action.operands[0])) std::swap(action.operands[0], action.operands[1]);
    if (const auto bound = BoundOf(inputs, action.operands[1])) {
      const bool is_low = action.opcode == Opcode::kTMax;
      action.arguments = {FloatArgument(is_low ? *bound : -kInfinity),
                          FloatArgument(is_low ? kInfinity : *bound)};
      action.opcode = Opcode::kTClamp;
      action.operands.pop_back();
    }
  }
  return action;
}

/// Whether `step` computes in integers or bools, given the type of its last operand.
bool IsWholeStep(const Expression::Step& step, DataType type) {
  return !IsFloat(type) && step.function != Function::kCast && step.function != Function::kQuantize &&
         step.function != Function::kDequantize;
}

/// Its opcode stands for whatever EmitWholeFunction writes.
Action WholeActionFor(const Expression::Step& step, size_t result, DataType type) {
  const bool compares = InstructionFor(step.function) == Opcode::kTCmp;
  return {step.function, Opcode::kTWhole, step.operands, {}, result, compares ? DataType::kBool : type};
}

/// Makes `second` do the work of `first` too, whose only reader it is, if one instruction can.
bool Absorb(Action& second, const Action& first, bool contracted) {
  if (contracted && first.opcode == Opcode::kTMul && second.opcode == Opcode::kTAdd) {
    const size_t other = second.operands[second.operands[0] == first.result ? 1 : 0];
    second.opcode = Opcode::kTFma;
    second.operands = {first.operands[0], first.operands[1], other};
    return true;
  }
  if (first.opcode != Opcode::kTClamp || second.opcode != Opcode::kTClamp) return false;
  const auto bound = [](const Action& action, size_t index) {
    return std::bit_cast<float>(static_cast<uint32_t>(action.arguments[index].low()));
  };
  const auto clamped = [&](size_t index) {
    return FloatArgument(std::min(std::max(bound(first, index), bound(second, 0)), bound(second, 1)));
  };
  second.arguments = {clamped(0), clamped(1)};
  second.operands = first.operands;
  return true;
}

std::vector<Action> PlanActions(const Expression& expression, const Tiles& inputs) {
  std::vector<Action> actions;
  std::vector<DataType> types(expression.inputs);
  for (size_t input = 0; input < std::min(types.size(), inputs.size()); ++input)
    types[input] = inputs[input].dtype;
  for (size_t index = 0; index < expression.steps.size(); ++index) {
    const Expression::Step& step = expression.steps[index];
    const DataType type = types[step.operands.back()];
    Action action = IsWholeStep(step, type) ? WholeActionFor(step, expression.inputs + index, type)
                                            : ActionFor(step, expression.inputs + index, inputs);
    types.push_back(action.dtype);
    for (auto earlier = actions.begin(); earlier != actions.end(); ++earlier) {
      if (std::ranges::count(action.operands, earlier->result) == 1 &&
          CountReads(expression, earlier->result) == 1 &&
          Absorb(action, *earlier, expression.steps[index].contracted)) {
        actions.erase(earlier);
        break;
      }
    }
    actions.push_back(std::move(action));
  }
  return actions;
}

/// x * sigmoid(2 * sqrt(2 / pi) * (x + 0.044715 x^3)), which equals the form with tanh.
void EmitGeluTanh(KernelBuilder& k, const Tile& dst, const Tile& x) {
  constexpr float kFactor = 1.5957691216F;
  k.Scope([&] {
    const Tile gate = TemporaryLike(k, dst);
    Compute(k, Opcode::kTMul, gate, {x, x});
    Compute(k, Opcode::kTFma, gate, {gate, Tile::Value(kFactor * 0.044715F), Tile::Value(kFactor)});
    Compute(k, Opcode::kTMul, gate, {gate, x});
    Compute(k, Opcode::kTSigmoid, gate, {gate});
    Compute(k, Opcode::kTMul, dst, {gate, x});
  });
}

/// Two factors take even the least subnormal number past 1, and leave zeros and NaN as they are.
void EmitSign(KernelBuilder& k, const Tile& dst, const Tile& x) {
  Compute(k, Opcode::kTMul, dst, {x, Tile::Value(0x1p100F)});
  Compute(k, Opcode::kTMul, dst, {dst, Tile::Value(0x1p100F)});
  Clamp(k, dst, dst, -1, 1);
}

void EmitIsNaNOrInf(KernelBuilder& k, Function function, const Tile& dst, const Tile& x) {
  const Scalars equal = {static_cast<int64_t>(isa::Comparison::kEqual)};
  if (function == Function::kIsNaN) {
    Compute(k, Opcode::kTCmp, dst, {x, x}, equal);
    return EmitWholeFunction(k, Function::kNot, dst, {dst});
  }
  const Tile size = TemporaryLike(k, dst);
  Compute(k, Opcode::kTAbs, size, {x});
  Compute(k, Opcode::kTCmp, dst, {size, Tile::Value(std::numeric_limits<float>::infinity())}, equal);
}

void EmitRounding(KernelBuilder& k, const Tile& dst, const Tile& source, isa::Rounding mode) {
  Compute(k, Opcode::kTCvtRound, dst, {source}, {static_cast<int64_t>(mode)});
}

/// Keeps the low bits of the whole part, as the reference does, where the instruction would saturate.
void EmitCastToByte(KernelBuilder& k, const Tile& dst, const Tile& source) {
  const Tile whole = TemporaryLike(k, dst);
  const Tile turns = TemporaryLike(k, dst);
  EmitRounding(k, whole, source, isa::Rounding::kTrunc);
  Compute(k, Opcode::kTFma, turns,
          {whole, Tile::Value(1.0F / 256), Tile::Value(dst.dtype == DataType::kI8 ? 0.5F : 0)});
  EmitRounding(k, turns, turns, isa::Rounding::kFloor);
  Compute(k, Opcode::kTFma, whole, {turns, Tile::Value(-256), whole});
  Narrow(k, dst, whole);
}

/// As Cast converts, through f32.
void EmitCast(KernelBuilder& k, const Tile& dst, const Tile& source) {
  if (source.dtype == dst.dtype) return Compute(k, Opcode::kTMov, dst, {source});
  if (dst.dtype == DataType::kF32) return Compute(k, Opcode::kTCvt, dst, {source});
  const bool tests_float = dst.dtype == DataType::kBool && IsFloat(source.dtype);
  if (isa::IsWhole(dst.dtype) && !tests_float && k.profile().has(Opcode::kTCast)) {
    return k.Scope(
        [&] { Compute(k, Opcode::kTCast, dst, {IsHalf(source.dtype) ? Widened(k, source) : source}); });
  }
  if (dst.dtype == DataType::kI32) return EmitRounding(k, dst, source, isa::Rounding::kTrunc);
  k.Scope([&] { IsByte(dst.dtype) ? EmitCastToByte(k, dst, source) : Narrow(k, dst, Widened(k, source)); });
}

void EmitAction(KernelBuilder& k, const Action& action, const Tile& dst, const Tiles& sources) {
  if (action.function == Function::kCast) return EmitCast(k, dst, sources[0]);
  if (action.opcode == Opcode::kTWhole) return EmitWholeFunction(k, action.function, dst, sources);
  k.Scope([&] {
    // Only a last step on halves has a result that is narrower than what it computes.
    const Tile result = dst.dtype == action.dtype ? dst : TemporaryLike(k, dst);
    if (action.function == Function::kGeluTanh) {
      EmitGeluTanh(k, result, Widened(k, sources[0]));
    } else if (action.function == Function::kSign) {
      EmitSign(k, result, sources[0]);
    } else if (action.function == Function::kIsNaN || action.function == Function::kIsInf) {
      EmitIsNaNOrInf(k, action.function, result, Widened(k, sources[0]));
    } else {
      Compute(k, action.opcode, result, sources, action.arguments);
    }
    if (dst.dtype != action.dtype) Narrow(k, dst, result);
  });
}

bool CastsOnCore(const Profile& profile, DataType from, DataType to) {
  const bool from_float = from == DataType::kF32 || IsHalf(from);
  if (profile.has(Opcode::kTCast) && (from_float || isa::IsWhole(from)) && isa::IsWhole(to)) return true;
  const bool fits_float = from_float || IsByte(from) || from == DataType::kBool;
  return from == to ||
         ((from_float || isa::Converts(from, DataType::kF32)) &&
          (to == DataType::kF32 || isa::Converts(DataType::kF32, to))) ||
         (fits_float && (IsByte(to) || to == DataType::kI32));
}

Status CheckFloatStep(const Profile& profile, const Expression::Step& step, const ValueTypes& types) {
  const std::optional<Opcode> opcode = InstructionFor(step.function);
  if (!opcode || !CanCompute(profile, *opcode))
    return FallsBack("the Vector unit has no {}", Name(step.function));
  for (const size_t operand :
       {step.operands[step.function == Function::kWhere ? 1 : 0], step.operands.back()}) {
    const DataType type = types[operand].dtype;
    if (type != DataType::kF32 && !IsHalf(type))
      return FallsBack("the Vector unit has no {} for {}", Name(step.function), Name(type));
  }
  return Ok();
}

/// For each action, which temporary takes its result; the last action's entry is the number of temporaries.
std::vector<size_t> AssignTemporaries(const std::vector<Action>& actions) {
  struct Holder {
    size_t value;
    DataType dtype;
  };
  std::vector<Holder> holders;
  std::vector<size_t> assigned;
  for (size_t index = 0; index + 1 < actions.size(); ++index) {
    const auto is_free = [&](const Holder& holder) {
      return holder.dtype == actions[index].dtype &&
             std::none_of(
                 actions.begin() + static_cast<ptrdiff_t>(index) + 1, actions.end(),
                 [&](const Action& later) { return std::ranges::count(later.operands, holder.value) > 0; });
    };
    const size_t chosen = std::ranges::find_if(holders, is_free) - holders.begin();
    holders.resize(std::max(holders.size(), chosen + 1));
    holders[chosen] = {actions[index].result, actions[index].dtype};
    assigned.push_back(chosen);
  }
  assigned.push_back(holders.size());
  return assigned;
}

}  // namespace

int64_t CountReads(const Expression& expression, size_t number) {
  int64_t reads = number + 1 == expression.inputs + expression.steps.size() ? 1 : 0;
  for (const Expression::Step& step : expression.steps) reads += std::ranges::count(step.operands, number);
  return reads;
}

Status CheckExpressionOnCore(const Expression& expression, const ValueTypes& inputs, const Profile& profile) {
  OMLITE_ASSIGN(const ValueTypes types, expression.InferAll(inputs));
  for (const Expression::Step& step : expression.steps) {
    const DataType type = types[step.operands.back()].dtype;
    if (step.function == Function::kCast) {
      if (!CastsOnCore(profile, type, step.to))
        return FallsBack("the Vector unit does not convert {} to {}", Name(type), Name(step.to));
    } else if (step.function == Function::kQuantize || step.function == Function::kDequantize) {
      if (!IsByte(type) || step.operands.back() >= expression.inputs)
        return FallsBack("the Vector unit has no {} for {}, or for a computed zero point",
                         Name(step.function), Name(type));
    } else if (!IsWholeStep(step, type)) {
      OMLITE_TRY(CheckFloatStep(profile, step, types));
    } else if (!HasWholeFunction(profile, step.function, type)) {
      return FallsBack("the Vector unit has no {} for {}", Name(step.function), Name(type));
    }
  }
  return Ok();
}

void EmitExpression(KernelBuilder& k, const Expression& expression, const Tiles& inputs, const Tile& dst) {
  if (expression.steps.empty()) return EmitCast(k, dst, inputs[0]);
  const std::vector<Action> actions = PlanActions(expression, inputs);
  const std::vector<size_t> assigned = AssignTemporaries(actions);
  k.Scope([&] {
    Tiles temporaries(assigned.back());
    Tiles values = inputs;
    values.resize(expression.inputs + expression.steps.size());
    for (size_t index = 0; index < actions.size(); ++index) {
      const Action& action = actions[index];
      const bool is_last = index + 1 == actions.size();
      if (!is_last && !temporaries[assigned[index]].present())
        temporaries[assigned[index]] = TemporaryLike(k, dst, action.dtype);
      Tiles sources;
      for (const size_t operand : action.operands) sources.push_back(values[operand]);
      values[action.result] = is_last ? dst : temporaries[assigned[index]];
      EmitAction(k, action, values[action.result], sources);
    }
  });
}

int64_t ExpressionTileElements(const KernelBuilder& k, const Expression& expression, const Tiles& inputs) {
  const std::vector<Action> actions = PlanActions(expression, inputs);
  auto temporaries = static_cast<int64_t>(AssignTemporaries(actions).back());
  const bool lowers = CoreOf(k).traits().lowers;
  // A lone mask takes little of a CPU's cache, and IsInf has a temporary of its own.
  if (!lowers && actions.size() == 2 && actions[0].dtype == DataType::kBool) temporaries = 0;
  if (std::ranges::count(actions, Function::kIsInf, &Action::function) > 0) ++temporaries;
  if (lowers && !expression.steps.empty()) temporaries += kLoweringTemporaries;
  int64_t reads = 0;
  for (const Tile& input : inputs) {
    if (input.space == isa::Space::kGlobal) reads += CeilDiv(SizeOf(input.dtype), SizeOf(DataType::kF32));
    if (input.has_strided_cols() || (IsHalf(input.dtype) && !expression.steps.empty()))
      temporaries = std::max<int64_t>(temporaries, 1);
  }
  return VectorTileElements(k, reads, temporaries);
}

}  // namespace omlite::ops
