#pragma once

// What Loop and Scan share: a loop is unrolled if it is short and its course is known, and is a While
// otherwise.

#include <optional>

#include "omlite/importers/context.h"

namespace omlite::importer {

struct Trip {
  std::optional<Value> go_on;  ///< A bool with one element; nothing means true.
  Values carried;
  Values rows;  ///< One for each stacked output.
};

class LoopBody {
 public:
  virtual ~LoopBody() = default;
  /// Adds one trip through `b`, whose values all these are. `index` is an i64 scalar.
  virtual Trip Add(Builder& b, Value index, const Values& carried, const Values& invariants) const = 0;
};

struct LoopPlan {
  const LoopBody& body;
  int64_t body_nodes = 0;
  std::optional<Value> trips;  ///< The most trips, as an i64 scalar.
  std::optional<Value> enter;  ///< Whether to make the first one; nothing means true.
  Values initial;
  Values invariants;
};

/// The last carried values, then the rows of each output stacked along a new first axis; one that is not
/// wanted may be left off, or be kOmitted.
Values AddLoop(Context& c, const LoopPlan& plan);

}  // namespace omlite::importer
