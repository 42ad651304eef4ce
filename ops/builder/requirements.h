#pragma once

// What operators' RunsOnCore members share. Each error is the reason for a fallback.

#include "omlite/backend/profiles/profile.h"
#include "omlite/base/error.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

template <typename... Args>
Status FallsBack(fmt::format_string<Args...> format, Args&&... arguments) {
  return FormatError(Code::kUnsupported, format, fmt::make_format_args(arguments...));
}

/// No input is empty, and no operand has more elements than a tile can address.
Status RequireTileable(const Usage& use);
/// Input 0 is f32, or a half that is widened to it.
Status RequireVectorInput(const Usage& use);
Status CannotMultiply(const Usage& use);
/// The Cube multiplies inputs 0 and 1, at this depth and with this zero point.
Status RequireCubeInput(const Usage& use, const Dim& depth, int64_t zero_point);

/// `layout` under `shape`, if strides can say that and its last axis is contiguous.
std::optional<Layout> AsRows(const Layout& layout, const Dims& shape);

/// Ok if AsValue can give this number.
Status RequireCountable(const Profile& profile, const Dim& count);

}  // namespace omlite::ops
