#pragma once

#include <vector>

#include "omlite/graph/memory/arena.h"
#include "omlite/graph/partition/schedule.h"
#include "omlite/graph/passes/provenance.h"
#include "omlite/models/writer.h"

namespace omlite::compiler {

/// One of the source model's tensors, as it lies in the arena once `task` is done.
struct Intermediate {
  passes::SourceView source;
  int64_t task = 0;
  DataType stored_dtype = DataType::kUndefined;
  int64_t arena_offset = 0;  ///< Of its storage.
  Layout layout;             ///< Walking it gives the tensor in row-major order.
};

/// Where the source model's tensors can be read between a schedule's outermost tasks, in the order of those.
std::vector<Intermediate> FindIntermediates(const schedule::Schedule& schedule, const memory::Arena& arena,
                                            const passes::Provenance& provenance);

}  // namespace omlite::compiler
