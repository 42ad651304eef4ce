// Finds the dependences within one pipe, which need a barrier.

#include <algorithm>

#include "omlite/ops/builder/listing.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

class BarrierFinder {
 public:
  explicit BarrierFinder(const std::vector<Line>& lines) : lines_(lines), needed_(lines.size()) {
    Pending pending;
    Follow(0, pending);
  }

  bool needed_before(size_t line) const { return needed_[line]; }

 private:
  struct Access {
    isa::Pipe pipe;
    Region region;
    bool writes;

    bool operator==(const Access&) const = default;
  };
  /// The accesses that may be unfinished, on any path to a line.
  using Pending = std::vector<Access>;

  static void Add(Pending& pending, const Access& access) {
    if (std::ranges::find(pending, access) == pending.end()) pending.push_back(access);
  }

  /// Follows lines from `at` to the end of their loop body or branch, and returns the line that ends it.
  size_t Follow(size_t at, Pending& pending) {
    for (; at < lines_.size(); ++at) {
      const Opcode opcode = lines_[at].statement.opcode;
      if (opcode == Opcode::kEndLoop || opcode == Opcode::kElse || opcode == Opcode::kEndIf) break;
      if (opcode != Opcode::kLoop && opcode != Opcode::kIf) {
        Visit(at, pending);
        continue;
      }
      const size_t body = at + 1;
      Pending other = pending;
      at = Follow(body, pending);
      if (opcode == Opcode::kLoop) Follow(body, pending);  // a second trip meets the first one's work
      if (lines_[at].statement.opcode == Opcode::kElse) at = Follow(at + 1, other);
      for (const Access& access : other) Add(pending, access);
    }
    return at;
  }

  void Visit(size_t at, Pending& pending) {
    const Line& line = lines_[at];
    std::erase_if(pending, [&](const Access& access) { return access.region.Overlaps(line.renewed); });
    for (const Access& earlier : pending) {
      const auto overlaps = [&](const Region& region) { return region.Overlaps(earlier.region); };
      if (earlier.pipe == line.pipe &&
          (overlaps(line.written) || (earlier.writes && std::ranges::any_of(line.read, overlaps)))) {
        needed_[at] = true;
      }
    }
    if (needed_[at]) std::erase_if(pending, [&](const Access& access) { return access.pipe == line.pipe; });
    if (line.written.space != isa::Space::kNone) Add(pending, {line.pipe, line.written, true});
    for (const Region& region : line.read) Add(pending, {line.pipe, region, false});
  }

  const std::vector<Line>& lines_;
  std::vector<bool> needed_;
};

}  // namespace

void Listing::InsertBarriers() {
  const BarrierFinder finder(lines_);
  std::vector<Line> lines;
  for (size_t at = 0; at < lines_.size(); ++at) {
    if (finder.needed_before(at))
      lines.push_back({{Opcode::kPipeBarrier, 0, {}, {{static_cast<int64_t>(lines_[at].pipe)}}}});
    lines.push_back(lines_[at]);
  }
  lines_ = std::move(lines);
}

}  // namespace omlite::ops
