#pragma once

// <omlite/compiler.h>: Compile(), the graph that it takes, and the ONNX importer. Link omlite::compiler.
// Operators for building a graph by hand are in <omlite/ops/...>.

#include "omlite/compiler/compile.h"
#include "omlite/compiler/plugin.h"  // IWYU pragma: export
#include "omlite/graph/builder.h"    // IWYU pragma: export
