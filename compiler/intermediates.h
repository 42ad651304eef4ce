#pragma once

#include <vector>

#include "omlite/graph/memory/arena.h"
#include "omlite/graph/partition/schedule.h"
#include "omlite/graph/passes/provenance.h"
#include "omlite/models/writer.h"

namespace omlite::compiler {

/// Where the source model's tensors can be read between a schedule's outermost tasks, in the order of those.
std::vector<om::Intermediate> FindIntermediates(const schedule::Schedule& schedule,
                                                const memory::Arena& arena,
                                                const passes::Provenance& provenance);

}  // namespace omlite::compiler
