// Operators take sizes for equal only if that is proved. These make it so, under guards.
#pragma once

#include "omlite/importers/builder.h"

namespace omlite::importer {

/// The inputs, with one expression for each set of open sizes that `op` needs to be equal. Sizes that can
/// never be are left for the operator to refuse.
Values Conformed(Builder& b, const ops::Op& op, Values inputs);

/// NumPy's broadcast of two shapes, if they can have one. An open size counts as 1 only if it is never more.
std::optional<Dims> BroadcastTogether(Builder& b, const Dims& one, const Dims& other);

}  // namespace omlite::importer
