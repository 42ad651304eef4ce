#pragma once

#include "omlite/importers/builder.h"

namespace omlite::importer {

/// The operands of a recurrence over time. Any of them may be kOmitted, except the first sequence.
struct Recurrence {
  Values state;
  Values sequences;  ///< Time is the first axis of each. If its size is fixed, that is not 0.
  Values weights;    ///< The same at every step.
};

/// One step of a recurrence.
class Cell {
 public:
  virtual ~Cell() = default;
  /// `now` has this step's element of each sequence. Updates its state, and gives the step's output.
  /// It may read no other value, since `b` may be that of a loop's body.
  virtual Value Step(Builder& b, Recurrence& now) const = 0;
};

/// Gives the outputs stacked along a new first axis, and leaves the last state in `whole.state`. A short
/// sequence is unrolled; a long one becomes a While over unrolled stretches, and an open one a While over
/// steps.
Value Recur(Builder& b, const Cell& cell, Recurrence& whole);

}  // namespace omlite::importer
