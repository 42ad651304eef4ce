#pragma once

// The options that decide which graph an ONNX file stands for, kept among an offline model's properties so
// that the graph can be made again.

#include <string>
#include <vector>

#include "omlite/compiler/compile.h"
#include "omlite/models/contents.h"
#include "omlite/models/writer.h"

namespace omlite::compiler {

/// `gears` has the input shapes of each plan.
Result<std::vector<om::Property>> RecordSource(const CompileOptions& options,
                                               const std::vector<std::vector<InputShape>>& gears);

struct SourceGraph {
  Graph graph;  ///< Not optimized, and in the model's own types.
  std::vector<StatePair> states;
};

/// The graph that a plan was compiled from, given the same ONNX file and plug-ins.
Result<SourceGraph> RestoreSource(const std::string& onnx_path, const om::Contents& contents, size_t gear,
                                  std::vector<CustomOperator> custom_operators = {});

}  // namespace omlite::compiler
