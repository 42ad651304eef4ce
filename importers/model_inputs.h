#pragma once

#include <vector>

#include "omlite/importers/scope.h"

namespace omlite::importer {

/// The graph's inputs that no initializer fills.
std::vector<const Port*> RealInputs(const SourceGraph& graph);

/// Those of them that the caller will fill: the options do not pin them and, with out_nodes, `outputs` need
/// them.
std::vector<const Port*> FilledInputs(const SourceGraph& graph, const ImportOptions& options,
                                      const Names& outputs);

/// Binds the main graph's inputs, as the options shape and pin them. Gives what is wrong with them; an input
/// that cannot be made is bound to kFailed.
std::vector<Status> BindModelInputs(Scope& scope, Workspace& workspace, const Names& outputs);

}  // namespace omlite::importer
