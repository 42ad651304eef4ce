#pragma once

#include <vector>

#include "omlite/importers/scope.h"

namespace omlite::importer {

/// One error with a line for each problem, and for each kind of failure. `kept` are the outputs that
/// converted all the same.
Status Summarize(std::vector<Status> problems, const std::vector<Failure>& failures, const Names& kept);

}  // namespace omlite::importer
