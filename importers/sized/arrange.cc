#include "omlite/importers/sized/arrange.h"

#include <algorithm>

namespace omlite::importer {

Value ConcatSized(Builder& b, const Values& parts, int64_t axis) {
  std::vector<Sized> opened;
  for (const Value part : parts) {
    // Exporters start a list from an empty tensor of any shape, which runtimes pass over.
    if (const Sized x = Open(b, part); b.count(x.padded) > 0) opened.push_back(x);
  }
  if (opened.empty()) {
    for (const Value part : parts) opened.push_back(Open(b, part));
  }
  Require(!opened.empty(), "there is nothing to join");
  const int64_t rank = b.rank(opened[0].padded);
  axis = Axis(axis, rank);
  for (size_t i = 1; i < opened.size(); ++i) {
    Require(b.rank(opened[i].padded) == rank, "the inputs differ in rank");
    for (int64_t other = 0; other < rank; ++other) {
      if (other != axis && (opened[0].extents[other] || opened[i].extents[other])) {
        Match(b, opened[0], other, opened[i], other);
      }
    }
  }

  Values padded;
  for (const Sized& part : opened) {
    padded.push_back(part.padded);
    for (int64_t other = 0; other < rank; ++other) {
      if (other != axis && part.extents[other]) {
        padded.back() = FitAxis(b, padded.back(), other, b.dim(opened[0].padded, other));
      }
    }
  }
  Sized whole{b.Concat(padded, axis), opened[0].extents};
  if (std::ranges::none_of(opened, [&](const Sized& part) { return part.extents[axis].has_value(); })) {
    return Close(b, whole);
  }

  // A position past the real end of a part skips that part's padding.
  const int64_t bound = b.dim(whole.padded, axis);
  const Value positions = b.Iota(bound);
  Value sources = positions;
  std::optional<Value> total;
  for (const Sized& part : opened) {
    const Value size = ExtentOf(b, part, axis);
    total = total ? b.Add(*total, size) : size;
    if (!part.extents[axis] || &part == &opened.back()) continue;
    sources = b.Add(sources, b.Where(b.Less(positions, *total), 0, b.Sub(b.dim(part.padded, axis), size)));
  }
  if (sources != positions) whole.padded = b.Gather(whole.padded, b.Min(sources, bound - 1), axis);
  whole.extents[axis] = total;
  return Close(b, whole);
}

Value UnsqueezeSized(Builder& b, Value x, int64_t axis) {
  Sized opened = Open(b, x);
  axis = Axis(axis, b.rank(opened.padded) + 1);
  opened.extents.emplace(opened.extents.begin() + axis);
  return Close(b, {b.Unsqueeze(opened.padded, axis), opened.extents});
}

Sized MergeAxes(Builder& b, const Sized& x, int64_t from, int64_t to) {
  Shape bound = b.shape(x.padded);
  Extents extents = x.extents;
  const int64_t merged = Product(std::span(bound).subspan(from, to - from));
  const bool ragged = HasExtents({extents.begin() + from, extents.begin() + to});
  const bool gaps = to > from && HasExtents({extents.begin() + from + 1, extents.begin() + to});
  bound.insert(bound.erase(bound.begin() + from, bound.begin() + to), merged);
  extents.insert(extents.erase(extents.begin() + from, extents.begin() + to),
                 ragged ? std::optional(RealCount(b, x, from, to)) : std::nullopt);
  return {gaps ? Spread(b, Compact(b, x), bound, extents) : b.Reshape(x.padded, bound), extents};
}

}  // namespace omlite::importer
