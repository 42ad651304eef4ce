#pragma once

#include "omlite/graph/graph.h"
#include "omlite/graph/precision/options.h"

namespace omlite::test {

struct RangedCase {
  Graph graph;
  PrecisionOptions precision{.mode = PrecisionMode::kOrigin};
  /// The tolerances of its conversion for ranges.
  double to_reference = 1e-3;
  double to_fixed = 1e-3;
};

/// Seeds go through the kinds in turn.
inline constexpr uint64_t kLayerKinds = 20;

/// A few layers with open sizes that are large enough for many tiles, and for the forms that only pay then.
/// An input of type i64[] is the size from data that has its name. On noise, values are moderate at every
/// size.
RangedCase MakeRangedLayers(uint64_t seed);

}  // namespace omlite::test
