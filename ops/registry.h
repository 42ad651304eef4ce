#pragma once

#include <optional>
#include <string_view>

#include "omlite/ops/op.h"

namespace omlite::ops {

/// The operator of the library that has this name, with default attributes. The name of a Function gives an
/// Elementwise.
std::optional<Op> FindOp(std::string_view name);

}  // namespace omlite::ops
