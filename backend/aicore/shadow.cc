#include "omlite/backend/aicore/shadow.h"

#include <algorithm>

namespace omlite::aicore {
namespace {

// Loops of this fixed length become vector instructions.
constexpr int64_t kCellsAtOnce = 8;

}  // namespace

Status Shadow::Cover(int64_t bytes, int shift) {
  if (!empty()) return Ok();
  shift_ = shift;
  OMLITE_ASSIGN(cells_, HeapArray<Stamp>::Create((bytes >> shift) + 1));
  return Ok();
}

Shadow::Stretch Shadow::StretchAt(int64_t begin, int64_t end) const {
  if (empty()) return {0, begin, end};
  const Stamp* cells = cells_.data();
  const int64_t stop = ((end - 1) >> shift_) + 1;
  int64_t cell = begin >> shift_;
  const Stamp stamp = cells[cell];
  for (; cell + kCellsAtOnce <= stop; cell += kCellsAtOnce) {
    Stamp differences = 0;
    for (int64_t lane = 0; lane < kCellsAtOnce; ++lane) differences |= cells[cell + lane] ^ stamp;
    if (differences != 0) break;
  }
  while (cell < stop && cells[cell] == stamp) ++cell;
  return {stamp, begin, std::min(end, cell << shift_)};
}

void Shadow::Mark(int64_t begin, int64_t end, Stamp stamp) {
  Stamp* cells = cells_.data();
  const int64_t stop = ((end - 1) >> shift_) + 1;
  int64_t cell = begin >> shift_;
  for (; cell + kCellsAtOnce <= stop; cell += kCellsAtOnce) {
    for (int64_t lane = 0; lane < kCellsAtOnce; ++lane) cells[cell + lane] = stamp;
  }
  for (; cell < stop; ++cell) cells[cell] = stamp;
  latest_ = stamp;
}

void Shadow::MarkFirst(int64_t begin, int64_t end, Stamp stamp) {
  while (const auto fresh = Find(begin, end, [](Stamp found) { return found == 0; })) {
    Mark(fresh->begin, fresh->end, stamp);
    begin = fresh->end;
  }
}

}  // namespace omlite::aicore
