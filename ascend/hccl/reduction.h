#pragma once

#include <hccl/hccl_types.h>

#include <cstddef>
#include <span>

#include "omlite/base/data_type.h"

namespace omlite::hccl {

/// kUndefined for a number that is no type.
DataType FromHccl(HcclDataType type);

/// Combines `parts` element by element, first to last, into `result`. All have the same size and any
/// alignment. Integers wrap, 16-bit floats are combined in f32 and rounded once, and NaN wins a maximum.
void Reduce(HcclReduceOp op, DataType type, std::span<const std::span<const std::byte>> parts,
            std::span<std::byte> result);

}  // namespace omlite::hccl
