// What is known at conversion of the elements of the small tensors that models compute shapes with.
#pragma once

#include <limits>
#include <vector>

#include "omlite/ops/op.h"

namespace omlite::importer {

struct Number {
  enum class Kind : uint8_t {
    kBounded,  ///< Only its bounds are known.
    kRounded,  ///< The float nearest to top / bottom, which lies between the same whole numbers.
    kExact,    ///< top / bottom. That is 1 for an integer, and a power of two for a float.
  };

  static Number Exactly(Dim top, int64_t bottom = 1);
  static Number Between(double low, double high);

  bool exact() const { return kind == Kind::kExact; }
  bool is_fixed() const { return exact() && top.is_fixed(); }

  Kind kind = Kind::kBounded;
  Dim top;
  Dim bottom = 1;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// One for each element, in row-major order.
using Numbers = std::vector<Number>;

/// Whether tensors of this type have Numbers.
bool IsTracked(const ValueType& type);

Numbers NumbersOfConstant(const Tensor& tensor);
/// The reverse. All must be fixed.
Tensor ConstantOfNumbers(const Numbers& numbers, const TensorType& type);

/// Whether InferNumbers knows the operator.
bool HasNumbersRule(const ops::Op& op);
/// All the types are tracked, and integer operands are exact. Sums and products of integers from data are
/// taken not to wrap around.
Numbers InferNumbers(const ops::Op& op, const ops::Types& types, const std::vector<Numbers>& operands,
                     const TensorType& result);

/// The least and the greatest value that an element of this integer type can have.
std::pair<int64_t, int64_t> WholeBounds(const Number& number, DataType type);

}  // namespace omlite::importer
