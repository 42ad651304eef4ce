#include <algorithm>
#include <map>

#include "omlite/base/error.h"
#include "omlite/base/sizes.h"
#include "omlite/graph/memory/planner.h"

namespace omlite::memory {
namespace {

struct Event {
  int64_t step;
  bool begins;
  size_t buffer;

  auto operator<=>(const Event&) const = default;
};

std::vector<Event> EventsOf(std::span<const Buffer> buffers) {
  std::vector<Event> events;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].bytes == 0) continue;
    events.push_back({buffers[i].first, true, i});
    events.push_back({buffers[i].last + 1, false, i});
  }
  std::sort(events.begin(), events.end());
  return events;
}

}  // namespace

int64_t LowerBound(std::span<const Buffer> buffers) {
  int64_t live = 0;
  int64_t peak = 0;
  for (const Event& event : EventsOf(buffers)) {
    live += RoundUp(buffers[event.buffer].bytes, kAlignment) * (event.begins ? 1 : -1);
    peak = std::max(peak, live);
  }
  return peak;
}

Status CheckPlacement(std::span<const Buffer> buffers, const Placement& placement) {
  if (placement.offsets.size() != buffers.size()) return Error(Code::kInternal, "a buffer has no offset");
  std::map<int64_t, int64_t> live;  // From start to end.
  for (const Event& event : EventsOf(buffers)) {
    const int64_t start = placement.offsets[event.buffer];
    const int64_t end = start + buffers[event.buffer].bytes;
    if (!event.begins) {
      live.erase(start);
      continue;
    }
    if (start < 0 || start % kAlignment != 0 || end > placement.bytes) {
      return Error(Code::kInternal, "buffer {} is misaligned or outside the arena", event.buffer);
    }
    const auto above = live.lower_bound(end);
    if (above != live.begin() && std::prev(above)->second > start) {
      return Error(Code::kInternal, "buffer {} overlaps another at step {}", event.buffer, event.step);
    }
    live.emplace(start, end);
  }
  return Ok();
}

}  // namespace omlite::memory
