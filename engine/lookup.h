#pragma once

// Finding what a caller names: a tensor, or a gear. Errors list the choices.

#include <cstddef>
#include <optional>
#include <span>

#include "omlite/engine/session.h"
#include "omlite/models/contents.h"

namespace omlite::engine {

/// The position of `id` among the inputs, outputs or states, if it has `dtype`.
Result<size_t> FindTensor(const om::LoadedPorts& ports, om::Region region, const TensorId& id,
                          std::optional<DataType> dtype);

/// `current` if it has these shapes, or else the first gear that has.
Result<size_t> FindGear(const om::Contents& contents, std::span<const ShapeRequest> shapes, size_t current);

/// The first of the gears whose inputs take the most bytes.
size_t LargestGear(const om::Contents& contents);

}  // namespace omlite::engine
