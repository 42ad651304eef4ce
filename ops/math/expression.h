#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/backend/aicpu/function.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

using aicpu::Function;
using omlite::ToString;  // or the overload below would hide the others

/// Elementwise functions chained over broadcasting inputs. Values are numbered: the inputs first, then one
/// for each step. The last value is the result, so with one input and no steps it is the identity.
struct Expression {
  struct Step {
    Function function = Function::kCast;
    std::vector<size_t> operands;        ///< Numbers of earlier values.
    DataType to = DataType::kUndefined;  ///< For kCast.
    bool contracted = false;             ///< For kAdd: an operand that is a product need not be rounded.

    bool operator==(const Step&) const = default;
  };

  size_t inputs = 1;
  std::vector<Step> steps;

  /// The type of every value.
  Result<ValueTypes> InferAll(const ValueTypes& input_types) const;
  Result<Tensor> Evaluate(const Tensors& input_values) const;
  bool operator==(const Expression&) const = default;
};

/// `expression` without step `index`, whose readers read input 0 instead.
Expression WithoutStep(Expression expression, size_t index);

/// "$2=Add($0,$1) $3=Cast($2,f16) $4=Add($3,$1,contracted)". The first step's number tells how many inputs
/// there are.
std::string ToString(const Expression& expression);
Result<Expression> ParseExpression(std::string_view text);

}  // namespace omlite::ops
