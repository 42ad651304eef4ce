#pragma once

// What onnxruntime's attention operators share.

#include <limits>

#include "omlite/importers/context.h"

namespace omlite::importer {

inline constexpr double kHiddenScore = -std::numeric_limits<double>::infinity();

/// Queries, keys and values, each as [batch, heads, time, size].
struct Heads {
  Value q;
  Value k;
  Value v;
};

/// [batch, time, heads * size] as [batch, heads, time, size].
Value IntoHeads(Builder& b, Value x, int64_t heads);
/// The other way.
Value JoinHeads(Builder& b, Value x);
/// The attribute `name`, which must be a plausible number of heads.
int64_t HeadCount(Context& c, std::string_view name);
/// The products of `q` with each of `k`, times the attribute 'scale', or what that defaults to.
Value ScaledScores(Context& c, Value q, Value k);
/// An attention_bias input, with the sizes of [batch, heads, queries, keys] or 1 for the first two.
Value AttentionBias(Builder& b, Value bias, Dims scores);

}  // namespace omlite::importer
