#include "omlite/backend/aicpu/function.h"

#include <iterator>

namespace omlite::aicpu {
namespace {

struct OperandKinds {
  bool floats;
  bool integers;
  bool bools;
  const char* words;

  bool Has(DataType type) const {
    return (floats && IsFloat(type)) || (integers && IsInteger(type)) || (bools && type == DataType::kBool);
  }
};

constexpr OperandKinds kAnything{true, true, true, "numbers or bool"};
constexpr OperandKinds kNumbers{true, true, false, "numbers"};
constexpr OperandKinds kFloats{true, false, false, "floats"};
constexpr OperandKinds kIntegers{false, true, false, "integers"};
constexpr OperandKinds kBits{false, true, true, "integers or bool"};

struct FunctionFacts {
  const char* name;
  int arity;
  const OperandKinds& takes;
  bool gives_bool = false;
};

// Indexed by the function's number.
constexpr FunctionFacts kFunctions[] = {
    {"Cast", 1, kAnything},
    {"Add", 2, kNumbers},
    {"Sub", 2, kNumbers},
    {"Mul", 2, kNumbers},
    {"Div", 2, kNumbers},
    {"Min", 2, kAnything},
    {"Max", 2, kAnything},
    {"Pow", 2, kNumbers},
    {"PRelu", 2, kNumbers},
    {"Abs", 1, kNumbers},
    {"Neg", 1, kNumbers},
    {"Relu", 1, kNumbers},
    {"Exp", 1, kFloats},
    {"Log", 1, kFloats},
    {"Sqrt", 1, kFloats},
    {"Reciprocal", 1, kFloats},
    {"Erf", 1, kFloats},
    {"Tanh", 1, kFloats},
    {"Sigmoid", 1, kFloats},
    {"Gelu", 1, kFloats},
    {"GeluTanh", 1, kFloats},
    {"Silu", 1, kFloats},
    {"Equal", 2, kAnything, true},
    {"Less", 2, kAnything, true},
    {"LessOrEqual", 2, kAnything, true},
    {"Where", 3, kAnything},
    {"And", 2, kBits},
    {"Or", 2, kBits},
    {"Xor", 2, kBits},
    {"Not", 1, kBits},
    {"Floor", 1, kFloats},
    {"Ceil", 1, kFloats},
    {"Round", 1, kFloats},
    {"Sin", 1, kFloats},
    {"Cos", 1, kFloats},
    {"Tan", 1, kFloats},
    {"Asin", 1, kFloats},
    {"Acos", 1, kFloats},
    {"Atan", 1, kFloats},
    {"Sinh", 1, kFloats},
    {"Cosh", 1, kFloats},
    {"Asinh", 1, kFloats},
    {"Acosh", 1, kFloats},
    {"Atanh", 1, kFloats},
    {"Softplus", 1, kFloats},
    {"Expm1", 1, kFloats},
    {"Sign", 1, kNumbers},
    {"IsNaN", 1, kFloats, true},
    {"IsInf", 1, kFloats, true},
    {"Mod", 2, kNumbers},
    {"FMod", 2, kNumbers},
    {"ShiftLeft", 2, kIntegers},
    {"ShiftRight", 2, kIntegers},
    {"Quantize", 3, kNumbers},
    {"Dequantize", 3, kNumbers},
};
static_assert(std::size(kFunctions) == static_cast<size_t>(Function::kDequantize) + 1);

const FunctionFacts& FactsOf(Function function) { return kFunctions[static_cast<size_t>(function)]; }

Result<DataType> QuantizationType(Function function, std::span<const DataType> operands) {
  const bool quantizes = function == Function::kQuantize;
  const DataType levels = operands[2];
  if (!IsInteger(levels) || BitsOf(levels) > 16 || operands[1] != DataType::kF32 ||
      operands[0] != (quantizes ? DataType::kF32 : levels)) {
    return Errorf(
        Code::kInvalidModel, "%s takes (%s, f32, T) for an integer T of at most 16 bits, not (%s, %s, %s)",
        Name(function), quantizes ? "f32" : "T", Name(operands[0]), Name(operands[1]), Name(levels));
  }
  return quantizes ? levels : DataType::kF32;
}

}  // namespace

const char* Name(Function function) { return FactsOf(function).name; }
int Arity(Function function) { return FactsOf(function).arity; }

std::optional<Function> FunctionFromName(std::string_view name) {
  for (size_t number = 0; number < std::size(kFunctions); ++number) {
    if (name == kFunctions[number].name) return static_cast<Function>(number);
  }
  return std::nullopt;
}

std::optional<Function> FunctionFromNumber(int64_t number) {
  if (static_cast<uint64_t>(number) >= std::size(kFunctions)) return std::nullopt;
  return static_cast<Function>(number);
}

Result<DataType> ResultType(Function function, std::span<const DataType> operands, DataType to) {
  const FunctionFacts& facts = FactsOf(function);
  if (operands.size() != static_cast<size_t>(facts.arity)) {
    return Errorf(Code::kInvalidModel, "%s takes %d inputs, not %zu", facts.name, facts.arity,
                  operands.size());
  }
  if (function == Function::kQuantize || function == Function::kDequantize)
    return QuantizationType(function, operands);
  if (function == Function::kWhere) {
    if (operands[0] != DataType::kBool)
      return Errorf(Code::kInvalidModel, "Where's condition is %s, not bool", Name(operands[0]));
    operands = operands.subspan(1);
  }
  for (const DataType type : operands) {
    if (!facts.takes.Has(type))
      return Errorf(Code::kInvalidModel, "%s takes %s, not %s", facts.name, facts.takes.words, Name(type));
    if (type != operands[0] && function != Function::kPow) {
      return Errorf(Code::kInvalidModel, "%s takes operands of one type, not %s and %s", facts.name,
                    Name(operands[0]), Name(type));
    }
  }
  if (function != Function::kCast) return facts.gives_bool ? DataType::kBool : operands[0];
  if (SizeOf(to) == 0) return Errorf(Code::kInvalidModel, "Cast has no type to convert to");
  return to;
}

}  // namespace omlite::aicpu
