#pragma once

#include <cstddef>
#include <span>

#include "omlite/graph/graph.h"
#include "omlite/graph/partition/schedule.h"
#include "omlite/graph/progress.h"

namespace omlite::schedule {

/// An output that becomes an input of the next run, by their positions in the graph.
struct Feedback {
  size_t output = 0;
  size_t input = 0;
  std::optional<Growth> growth;
};

/// Gives every value a storage and a layout, and writes the tasks that are still needed. Constants that
/// nobody else holds are freed as soon as they are packed. Each of `states` pairs two tensors of one type,
/// but for its growth, and no input is in two of them.
Result<Schedule> Partition(Graph graph, const Profile& profile, std::span<const Feedback> states = {},
                           ProgressListener* progress = nullptr);

}  // namespace omlite::schedule
