#pragma once

// What operators' Infer members share. `what` names the tensor in the message.

#include "omlite/base/error.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// An error in an operator's attributes or inputs.
template <typename... Args>
Status Invalid(fmt::format_string<Args...> format, Args&&... arguments) {
  return FormatError(Code::kInvalidModel, format, fmt::make_format_args(arguments...));
}

Status RequireInputs(const Types& inputs, size_t count);
Status RequireMinRank(std::string_view what, const TensorType& type, int64_t rank);
Status RequireAxis(int64_t axis, const TensorType& type);
Status RequireFloat(std::string_view what, const TensorType& type);
/// Anything but bool.
Status RequireNumbers(std::string_view what, const TensorType& type);
/// i32 or i64.
Status RequireIndices(const TensorType& type);
Status RequireType(std::string_view what, const TensorType& type, const TensorType& wanted);

/// The outputs of an operator that has one, if it is within the limits.
Result<Types> OneOutput(TensorType type);

}  // namespace omlite::ops
