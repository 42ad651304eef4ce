#pragma once

#include <vector>

#include "omlite/graph/precision/options.h"
#include "omlite/graph/precision/rebuilder.h"
#include "omlite/graph/precision/report.h"

namespace omlite::precision {

/// All is borrowed.
struct Narrowing {
  const Profile& profile;
  PrecisionMode mode = PrecisionMode::kAll;  ///< Not kOrigin. kDefault is a chip's.
  DataType half = DataType::kF16;
  const NodeNames& kept;
};

/// The graph with 16-bit floats between its inputs and outputs, which keep their types. An operator stays in
/// f32 if it would otherwise fall back, if it works on numbers that are known not to fit, or if keeping.h
/// says so.
Result<Graph> Narrow(const Graph& graph, const Narrowing& narrowing, NarrowingReport& report);

/// The graph with these element types for its inputs and outputs, converted on the way in and out. An f32 is
/// rounded and saturated to 8 or 16 bits, and otherwise converted as by Cast.
Result<Graph> WithPortTypes(const Graph& graph, const std::vector<DataType>& inputs,
                            const std::vector<DataType>& outputs);

}  // namespace omlite::precision
