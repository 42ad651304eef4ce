#pragma once

#include "omlite/graph/graph.h"

namespace omlite {

/// The same computation, numbered in a way that does not depend on the order in which the nodes of one source
/// node were added. C++ leaves that order to the compiler in `Add(Exp(a), Exp(b))`, and it would show in the
/// offline model. Source nodes keep their order. What no output needs is left out.
Result<Graph> Canonical(const Graph& graph);

}  // namespace omlite
