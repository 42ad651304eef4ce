#include "omlite/ops/math/whole_kernel.h"

#include <optional>

#include "omlite/backend/isa/table.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/vector_stage.h"

namespace omlite::ops {
namespace {

using isa::Opcode;
using isa::Operation;

std::optional<Operation> OperationFor(Function function) {
  switch (function) {
      // clang-format off
    case Function::kAdd: return Operation::kAdd;
    case Function::kSub: return Operation::kSub;
    case Function::kMul: return Operation::kMul;
    case Function::kDiv: return Operation::kDiv;
    case Function::kMod: return Operation::kRem;
    case Function::kFMod: return Operation::kFmod;
    case Function::kMin: return Operation::kMin;
    case Function::kMax: return Operation::kMax;
    case Function::kAnd: return Operation::kAnd;
    case Function::kOr: return Operation::kOr;
    case Function::kXor: return Operation::kXor;
    default: return std::nullopt;
      // clang-format on
  }
}

std::optional<int64_t> TestFor(Function function) {
  if (function == Function::kEqual) return static_cast<int64_t>(isa::Comparison::kEqual);
  if (function == Function::kLess) return static_cast<int64_t>(isa::Comparison::kLess);
  if (function == Function::kLessOrEqual) return static_cast<int64_t>(isa::Comparison::kLessOrEqual);
  return std::nullopt;
}

std::optional<Opcode> BitInstructionFor(Function function, DataType type) {
  if (!IsByte(type) && type != DataType::kI32) return std::nullopt;
  if (function == Function::kAnd) return Opcode::kTAnd;
  if (function == Function::kOr) return Opcode::kTOr;
  if (function == Function::kXor) return Opcode::kTXor;
  return function == Function::kNot ? std::optional(Opcode::kTNot) : std::nullopt;
}

/// The f32 instruction whose result, converted back, is exactly that of `function`.
std::optional<Opcode> FloatInstructionFor(Function function, DataType type) {
  using enum Function;
  if (!IsByte(type) && type != DataType::kBool) return std::nullopt;
  if (TestFor(function)) return Opcode::kTCmp;
  if (function == kWhere) return Opcode::kTSel;
  const bool is_bool = type == DataType::kBool;
  if (function == kMin || (is_bool && function == kAnd)) return Opcode::kTMin;
  if (function == kMax || (is_bool && function == kOr)) return Opcode::kTMax;
  return is_bool && (function == kXor || function == kNot) ? std::optional(Opcode::kTSub) : std::nullopt;
}

bool HasWholeInstructions(const Profile& profile) {
  return profile.has(Opcode::kTWhole) && profile.has(Opcode::kTWholeCmp) && profile.has(Opcode::kTWholeSel);
}

void EmitWithWholeInstructions(KernelBuilder& k, Function function, const Tile& dst, const Tiles& sources) {
  const auto combine = [&](Operation operation, const Tile& to, const Tile& a, const Tile& b) {
    Compute(k, Opcode::kTWhole, to, {a, b}, {static_cast<int64_t>(operation)});
  };
  const auto number = [&](int64_t value) {
    Tile tile = Tile::Value(0);
    tile.dtype = dst.dtype;
    tile.offset = value;
    return tile;
  };
  const Tile& x = sources[0];
  if (const auto operation = OperationFor(function)) return combine(*operation, dst, x, sources[1]);
  if (const auto test = TestFor(function)) return Compute(k, Opcode::kTWholeCmp, dst, sources, {*test});
  if (function == Function::kWhere) return Compute(k, Opcode::kTWholeSel, dst, sources);
  if (function == Function::kNot)
    return combine(Operation::kXor, dst, x, number(dst.dtype == DataType::kBool ? 1 : -1));
  if (function == Function::kNeg) return combine(Operation::kSub, dst, number(0), x);
  const bool is_signed = IsSignedInteger(dst.dtype);
  if (function == Function::kSign) {
    combine(Operation::kMin, dst, x, number(1));
    if (is_signed) combine(Operation::kMax, dst, dst, number(-1));
  } else if (function == Function::kAbs && is_signed) {
    const Tile negated = TemporaryLike(k, dst, dst.dtype);
    combine(Operation::kSub, negated, number(0), x);
    combine(Operation::kMax, dst, x, negated);
  } else {  // Relu, or the magnitude of what has no sign
    combine(Operation::kMax, dst, x, number(0));
  }
}

void EmitThroughFloats(KernelBuilder& k, Function function, Opcode opcode, const Tile& dst, Tiles sources) {
  if (const auto test = TestFor(function)) return Compute(k, opcode, dst, sources, {*test});
  if (function == Function::kNot) sources.push_back(Tile::Value(1));
  const Tile floats = TemporaryLike(k, dst);
  Compute(k, opcode, floats, sources);
  Narrow(k, dst, floats);
}

}  // namespace

bool HasWholeFunction(const Profile& profile, Function function, DataType type) {
  using enum Function;
  if (!isa::IsWhole(type)) return false;
  if (HasWholeInstructions(profile)) {
    return OperationFor(function) || TestFor(function) || function == kWhere || function == kNot ||
           function == kNeg || function == kAbs || function == kRelu || function == kSign;
  }
  const std::optional<Opcode> bits = BitInstructionFor(function, type);
  return bits ? profile.has(*bits) : FloatInstructionFor(function, type).has_value();
}

void EmitWholeFunction(KernelBuilder& k, Function function, const Tile& dst, const Tiles& sources) {
  const DataType type = sources.back().dtype;
  k.Scope([&] {
    if (HasWholeInstructions(k.profile())) return EmitWithWholeInstructions(k, function, dst, sources);
    if (const auto bits = BitInstructionFor(function, type)) return Compute(k, *bits, dst, sources);
    EmitThroughFloats(k, function, *FloatInstructionFor(function, type), dst, sources);
  });
}

}  // namespace omlite::ops
