#pragma once

#include "omlite/importers/builder.h"

namespace omlite::importer {

/// A merged decoder's first step gives its caches afresh, and its later steps give an empty tensor for a
/// cache that they leave alone. This restates `own`, the result of the branch that `b` builds, in terms of
/// the `state` that it replaces. `other` is the type of the other branch's result, and `outer` builds the
/// graph around both.
Value AsNextState(Builder& outer, Builder& b, Value own, Value state, const ValueType& other);

}  // namespace omlite::importer
