#include "omlite/importers/control/next_state.h"

namespace omlite::importer {

Value AsNextState(Builder& outer, Builder& b, Value own, Value state, const ValueType& other) {
  if (b.count(own) == 0) return state;
  const Dims past = b.shape(state);
  const Dims shape = b.shape(own);
  if (shape.size() != past.size() || b.dtype(own) != b.dtype(state)) return own;
  if (other.count() == 0) {
    for (size_t axis = 0; axis < past.size(); ++axis) {
      // Outside the branch, the dimensions can learn from the guard.
      (b.workspace().Defines(shape[axis]) ? b : outer)
          .Equate(shape[axis], past[axis], "a state must keep its shape");
    }
    return b.Conform(own, past, "a state");
  }
  for (size_t axis = 0; shape.size() == other.shape.size() && axis < past.size(); ++axis) {
    if (past[axis].is_fixed() || past[axis].low() > 0 || other.shape[axis] != past[axis] + shape[axis])
      continue;
    b.Equate(past[axis], 0, "this branch starts the state afresh, so reset the state first");
    return b.Concat({state, own}, static_cast<int64_t>(axis));
  }
  return own;
}

}  // namespace omlite::importer
