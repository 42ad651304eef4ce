#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "omlite/base/data_type.h"
#include "omlite/base/result.h"

namespace omlite::aicpu {

/// The elementwise functions. Stored in offline models: a number is never changed or reused.
/// Operands share one type, which is also the result's, except where noted. Integers wrap around,
/// and their division rounds towards zero; dividing one by zero gives 0, and so does the remainder.
enum class Function : uint8_t {
  kCast = 0,  ///< To any type. A float is cut towards zero and clamped to 32 or 64 bits; NaN gives 0.
  kAdd = 1,
  kSub = 2,
  kMul = 3,
  kDiv = 4,
  kMin = 5,  ///< NaN wins, as in kMax and kRelu.
  kMax = 6,
  kPow = 7,    ///< The exponent may have another type.
  kPRelu = 8,  ///< x < 0 ? x * slope : x.
  kAbs = 9,
  kNeg = 10,
  kRelu = 11,
  kExp = 12,
  kLog = 13,
  kSqrt = 14,
  kReciprocal = 15,
  kErf = 16,
  kTanh = 17,
  kSigmoid = 18,
  kGelu = 19,
  kGeluTanh = 20,
  kSilu = 21,
  kEqual = 22,  ///< Gives bool, as do kLess and kLessOrEqual.
  kLess = 23,
  kLessOrEqual = 24,
  kWhere = 25,  ///< (bool, T, T) gives T.
  kAnd = 26,    ///< Logical on bool and bitwise on integers, as are kOr, kXor and kNot.
  kOr = 27,
  kXor = 28,
  kNot = 29,
  kFloor = 30,
  kCeil = 31,
  kRound = 32,  ///< Ties go to even.
  kSin = 33,
  kCos = 34,
  kTan = 35,
  kAsin = 36,
  kAcos = 37,
  kAtan = 38,
  kSinh = 39,
  kCosh = 40,
  kAsinh = 41,
  kAcosh = 42,
  kAtanh = 43,
  kSoftplus = 44,
  kExpm1 = 45,  ///< exp(x) - 1, accurate near 0.
  kSign = 46,
  kIsNaN = 47,  ///< Gives bool, as does kIsInf.
  kIsInf = 48,
  kMod = 49,        ///< The remainder with the divisor's sign.
  kFMod = 50,       ///< The remainder with the dividend's sign.
  kShiftLeft = 51,  ///< A count outside the type's width shifts every bit out, as in kShiftRight.
  kShiftRight = 52,
  /// (f32 x, f32 scale, T zero) gives round(x / scale) + zero, clamped to T, an integer of at most 16 bits.
  /// The quotient is an f32, ties go to even, and NaN gives 0.
  kQuantize = 53,
  kDequantize = 54,  ///< (T q, f32 scale, T zero) gives the f32 (q - zero) * scale. T is as for kQuantize.
};

/// The enumerator without its k: "Add", "PRelu"...
const char* Name(Function function);
std::optional<Function> FunctionFromName(std::string_view name);
/// The number of operands, 1 to 3.
int Arity(Function function);
std::optional<Function> FunctionFromNumber(int64_t number);
/// The type that `function` gives, or why it does not take these operands. Only kCast reads `to`.
Result<DataType> ResultType(Function function, std::span<const DataType> operands, DataType to);

}  // namespace omlite::aicpu
