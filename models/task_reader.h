#pragma once

#include "omlite/models/contents.h"

namespace omlite::schema {
struct Plan;
}

namespace omlite::om {

/// Verifies and decodes the tasks of `source` into `plan`, whose ports and arena size are set, and raises the
/// ports' alignments to what the tasks need. `contents` has its weights, programs and state.
Status ReadTasks(const schema::Plan& source, const Contents& contents, LoadedPlan& plan);

}  // namespace omlite::om
