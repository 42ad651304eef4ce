#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace omlite::aicpu {

/// The elementwise functions. Stored in offline models: a number is never changed or reused.
/// Operands share one type, which is also the result's, except where noted.
enum class Function : uint8_t {
  kCast = 0,  ///< To any type.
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
};

/// The enumerator without its k: "Add", "PRelu"...
const char* Name(Function function);
std::optional<Function> FunctionFromName(std::string_view name);
/// The number of operands, 1 to 3.
int Arity(Function function);

}  // namespace omlite::aicpu
