#pragma once

#include "omlite/compiler/compile.h"
#include "omlite/graph/precision/quantize.h"

namespace omlite::compiler {

/// The range of each of `values`, from runs of `graph` on the options' calibration data. It is compiled for
/// `host` in its own types. States carry over from each sample to the next.
Result<precision::ValueRanges> Calibrate(const Graph& graph, const Values& values,
                                         const CompileOptions& options);

}  // namespace omlite::compiler
