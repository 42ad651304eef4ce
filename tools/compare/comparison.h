#pragma once

#include <optional>
#include <string>
#include <vector>

#include "omlite/compiler/source_record.h"
#include "omlite/tools/compare/difference.h"
#include "omlite/tools/compare/recorder.h"

namespace omlite::tools {

/// A run of an offline model beside its source graph on the reference kernels. Names are the model's own
/// bytes: escape them before showing them.
struct Comparison {
  struct Row {
    std::string name;
    TensorType type;  ///< In the source model.
    DataType stored_dtype = DataType::kUndefined;
    bool is_output = false;
    std::optional<size_t> task;
    std::vector<std::string> nodes;  ///< Those that made it.
    Difference difference;
  };

  std::vector<Row> rows;           ///< In the order in which the offline model makes them.
  ops::Tensors reference_outputs;  ///< One for each of the offline model's.
  /// The nodes that make or read a number beyond the range of fp16, and the largest such number.
  std::vector<std::string> nodes_beyond_half;
  double largest_beyond_half = 0;
};

/// Runs both on the inputs that `session` holds. The session is the recorder's, and has not run
/// yet. Fails if the two are not the same model.
Result<Comparison> RunSideBySide(const compiler::SourceGraph& source, Session& session, Recorder& recorder);

/// The nodes to keep in their own type so that `row` stops diverging.
std::vector<std::string> NodesToKeep(const Comparison& comparison, const Comparison::Row& row);

}  // namespace omlite::tools
