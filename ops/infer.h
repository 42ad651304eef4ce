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

Status RequireInputs(const ValueTypes& inputs, size_t count);
Status RequireMinRank(std::string_view what, const ValueType& type, int64_t rank);
Status RequireAxis(int64_t axis, const ValueType& type);
Status RequireFloat(std::string_view what, const ValueType& type);
/// Anything but bool.
Status RequireNumbers(std::string_view what, const ValueType& type);
/// i32 or i64.
Status RequireIndices(const ValueType& type);
Status RequireType(std::string_view what, const ValueType& type, const ValueType& wanted);

/// Whether a <= b at some sizes. The importer guards what is not proved.
inline bool MayBeAtMost(const Dim& a, const Dim& b) { return (b - a).high() >= 0; }

/// The outputs of an operator that has one, if it is within the limits.
Result<ValueTypes> OneOutput(ValueType type);

}  // namespace omlite::ops
