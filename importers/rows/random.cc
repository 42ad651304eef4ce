// Operators that draw random numbers: elementwise work around ops::Random.

#include "omlite/ops/tensor/random.h"

#include <bit>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/scope.h"
#include "omlite/ops/math/accumulate.h"

namespace omlite::importer {
namespace {

using Distribution = ops::Random::Kind;

/// A name may repeat, as in an unrolled loop, so the draws are counted too. The session's seed decides the
/// numbers, and the node's own only tells it from others.
int64_t NextStream(Context& c) {
  uint64_t stream =
      aicpu::RandomBits(c.scope().state().draws++, std::bit_cast<uint32_t>(c.Float("seed", 0.0F)));
  for (const char letter : c.origin()) stream = aicpu::RandomBits(stream, static_cast<unsigned char>(letter));
  return static_cast<int64_t>(stream >> 1);
}

/// In f64 for that type, and in f32 for the other floats.
Value Draw(Context& c, Distribution distribution, DataType type, const Dims& shape) {
  Require(IsFloat(type), "it needs a floating-point type, not {}", Name(type));
  return c.Emit(
      ops::Random{distribution, type == DataType::kF64 ? type : DataType::kF32, shape, NextStream(c)}, {});
}

Values Spread(Context& c, Distribution distribution, DataType type, const Dims& shape) {
  const bool normal = distribution == Distribution::kNormal;
  const double offset = c.Float(normal ? "mean" : "low", 0.0F);
  const double scale = normal ? c.Float("scale", 1.0F) : c.Float("high", 1.0F) - offset;
  const Value scaled = c.Scale(Draw(c, distribution, type, shape), scale);
  return {c.Cast(offset == 0 ? scaled : c.Add(scaled, offset), type)};
}

template <Distribution kDistribution>
Values RandomOfShape(Context& c) {
  return Spread(c, kDistribution, c.Type("dtype", DataType::kF32), c.IntList("shape"));
}

template <Distribution kDistribution>
Values RandomLike(Context& c) {
  return Spread(c, kDistribution, c.Type("dtype", c.dtype(c.input(0))), c.shape(c.input(0)));
}

Values Bernoulli(Context& c) {
  const Value chance = c.input(0);
  const Value draw = Draw(c, Distribution::kUniform, c.dtype(chance), c.shape(chance));
  return {c.Cast(c.Less(draw, c.Widen(chance)), c.Type("dtype", c.dtype(chance)))};
}

/// A sample's class is the number of running totals that a draw below the whole total reaches.
Values Multinomial(Context& c) {
  const Value logits = c.Widen(c.input(0));
  const int64_t samples = c.Int("sample_size", 1);
  const DataType type = c.Type("dtype", DataType::kI32);
  Require(c.rank(logits) == 2, "its input must be [batch, classes], not {}", ToString(c.type(logits)));
  Require(samples > 0, "sample_size must be positive, not {}", samples);
  Require(type == DataType::kI32 || type == DataType::kI64, "it gives i32 or i64, not {}", Name(type));
  const Dim last = c.dim(logits, 1) - 1;
  c.RequireAtMost(0, last, "there is no class to draw");

  const Value draws = Draw(c, Distribution::kUniform, c.dtype(logits), {c.dim(logits, 0), samples});
  const Value weights = c.Exp(c.Sub(logits, c.Reduce(ReduceKind::kMax, logits, {1})));
  const Value totals = c.Emit(ops::Accumulate{ops::Accumulate::Kind::kSum, 1}, {weights});
  const Value points = c.Mul(draws, c.Slice(totals, 1, last, 1));
  const Value reached =
      c.Apply(Function::kLessOrEqual, {c.Unsqueeze(c.Slice(totals, 1, 0, last), 1), c.Trail(points, 1)});
  return {c.Squeeze(c.Reduce(ReduceKind::kSum, c.Cast(reached, type), {2}), 2)};
}

constexpr std::string_view kSeedNote = "The session's seed decides the numbers.";

constexpr Row kRandomRows[] = {
    {"Bernoulli", 15, Bernoulli, kSeedNote},
    {"Multinomial", 7, Multinomial, kSeedNote},
    {"RandomNormal", 1, RandomOfShape<Distribution::kNormal>, kSeedNote},
    {"RandomNormalLike", 1, RandomLike<Distribution::kNormal>, kSeedNote},
    {"RandomUniform", 1, RandomOfShape<Distribution::kUniform>, kSeedNote},
    {"RandomUniformLike", 1, RandomLike<Distribution::kUniform>, kSeedNote},
};

}  // namespace

Rows RandomRows() { return kRandomRows; }

}  // namespace omlite::importer
