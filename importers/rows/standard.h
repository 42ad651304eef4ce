#pragma once

// Standard operators as the parts of others, so that both spellings become the same graph.

#include <string_view>
#include <vector>

#include "omlite/importers/context.h"

namespace omlite::importer {

using Attributes = std::vector<OnnxAttribute>;

/// The first `outputs` results of the standard operator `type` at the newest opset, as work of `c`'s node.
Values StandardAll(Context& c, std::string_view type, Values inputs, size_t outputs,
                   Attributes attributes = {});
Value Standard(Context& c, std::string_view type, Values inputs, Attributes attributes = {});

/// kOmitted if the node has no such input.
Value InputIfAny(Context& c, size_t index);
/// `x` plus input `index`, which has a value for each place on the last axis, if the node has that input.
Value PlusBias(Context& c, Value x, size_t index);
/// The real product of two 8-bit matrices. `scale` broadcasts to it, and a zero point may be kOmitted.
Value ScaledIntegerProduct(Context& c, Value a, Value b, Value a_zero, Value b_zero, Value scale);

/// Refuses a node whose integer attribute is not `usual`.
void RefuseUnless(Context& c, std::string_view attribute, int64_t usual);
/// Refuses a node that has input `index`, which the operator calls `name`.
void RefuseInput(Context& c, size_t index, std::string_view name);

}  // namespace omlite::importer
