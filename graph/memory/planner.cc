#include "omlite/graph/memory/planner.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "omlite/base/sizes.h"

namespace omlite::memory {
namespace {

/// Past this many pairs of contemporaries, listing them costs too much.
constexpr size_t kMaxPairs = 4'000'000;
/// How many buffers and pairs all retries together may visit.
constexpr size_t kRetryEffort = 10'000'000;
constexpr size_t kMaxRetries = 2000;

using Order = std::vector<uint32_t>;

/// The buffers' numbers by ascending key.
template <typename Key>
Order SortedBy(std::span<const Buffer> buffers, Key key) {
  std::vector<std::pair<double, uint32_t>> keyed;
  keyed.reserve(buffers.size());
  for (uint32_t i = 0; i < buffers.size(); ++i) keyed.emplace_back(static_cast<double>(key(buffers[i])), i);
  std::sort(keyed.begin(), keyed.end());
  Order order;
  order.reserve(keyed.size());
  for (const auto& entry : keyed) order.push_back(entry.second);
  return order;
}

/// A best-fit heap that grows upwards.
class Heap {
 public:
  int64_t Take(int64_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit == by_size_.end()) return std::exchange(top_, top_ + bytes);
    const auto [size, start] = *fit;
    Erase(by_start_.find(start));
    if (size > bytes) Insert(start + bytes, size - bytes);
    return start;
  }

  void Give(int64_t start, int64_t bytes) {
    if (const auto after = by_start_.find(start + bytes); after != by_start_.end()) bytes += Erase(after);
    if (auto before = by_start_.lower_bound(start); before != by_start_.begin()) {
      if (--before; before->first + before->second == start) {
        start = before->first;
        bytes += Erase(before);
      }
    }
    if (start + bytes == top_) {
      top_ = start;
    } else {
      Insert(start, bytes);
    }
  }

  int64_t top() const { return top_; }

 private:
  void Insert(int64_t start, int64_t bytes) {
    by_start_.emplace(start, bytes);
    by_size_.emplace(bytes, start);
  }

  int64_t Erase(std::map<int64_t, int64_t>::iterator gap) {
    const int64_t bytes = gap->second;
    by_size_.erase({bytes, gap->first});
    by_start_.erase(gap);
    return bytes;
  }

  std::map<int64_t, int64_t> by_start_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t top_ = 0;
};

/// Buffers of aligned, positive sizes.
class Search {
 public:
  explicit Search(std::span<const Buffer> buffers)
      : buffers_(buffers), by_first_(SortedBy(buffers, [](const Buffer& b) { return b.first; })) {}

  Placement Run() {
    SweepThroughTime();
    if (best_.bytes == goal_ || !ListContemporaries()) return best_;

    const auto steps = [](const Buffer& b) { return static_cast<double>(b.last - b.first + 1); };
    std::vector<Order> orders = {
        SortedBy(buffers_, [](const Buffer& b) { return -b.bytes; }),
        SortedBy(buffers_, [&](const Buffer& b) { return -static_cast<double>(b.bytes) * steps(b); }),
        SortedBy(buffers_, [&](const Buffer& b) { return -steps(b); }),
    };
    const size_t rounds =
        std::clamp<size_t>(kRetryEffort / (buffers_.size() + (2 * pairs_)), orders.size(), kMaxRetries);
    for (size_t round = 0; round < rounds && best_.bytes > goal_; ++round) {
      Order& order = orders[round % orders.size()];
      const Placement placement = FillGaps(order, round / orders.size() % 2 == 0);
      if (placement.bytes < best_.bytes) best_ = placement;
      Promote(placement, order);
    }
    return best_;
  }

 private:
  /// Allocates and frees as a program would. Also finds the peak of live bytes.
  void SweepThroughTime() {
    const Order by_last = SortedBy(buffers_, [](const Buffer& b) { return b.last; });
    best_.offsets.resize(buffers_.size());
    Heap heap;
    int64_t live = 0;
    auto ending = by_last.begin();
    for (const uint32_t i : by_first_) {
      for (; buffers_[*ending].last < buffers_[i].first; ++ending) {
        heap.Give(best_.offsets[*ending], buffers_[*ending].bytes);
        live -= buffers_[*ending].bytes;
      }
      best_.offsets[i] = heap.Take(buffers_[i].bytes);
      best_.bytes = std::max(best_.bytes, heap.top());
      live += buffers_[i].bytes;
      goal_ = std::max(goal_, live);
    }
  }

  bool ListContemporaries() {
    contemporaries_.resize(buffers_.size());
    Order live;
    for (const uint32_t i : by_first_) {
      std::erase_if(live, [&](uint32_t other) { return buffers_[other].last < buffers_[i].first; });
      pairs_ += live.size();
      if (pairs_ > kMaxPairs) return false;
      for (const uint32_t other : live) contemporaries_[other].push_back(i);
      contemporaries_[i] = live;
      live.push_back(i);
    }
    return true;
  }

  /// Each buffer takes the tightest, or else the lowest, gap that its placed contemporaries leave.
  Placement FillGaps(const Order& order, bool tightest) const {
    Placement placement{std::vector<int64_t>(buffers_.size(), -1)};
    std::vector<std::pair<int64_t, int64_t>> taken;
    for (const uint32_t i : order) {
      taken.clear();
      for (const uint32_t other : contemporaries_[i]) {
        const int64_t start = placement.offsets[other];
        if (start >= 0) taken.emplace_back(start, start + buffers_[other].bytes);
      }
      std::sort(taken.begin(), taken.end());

      std::optional<int64_t> choice;
      int64_t choice_size = std::numeric_limits<int64_t>::max();
      int64_t top = 0;
      for (const auto& [start, end] : taken) {
        if (start - top >= buffers_[i].bytes && start - top < choice_size) {
          choice = top;
          choice_size = tightest ? start - top : 0;
        }
        top = std::max(top, end);
      }
      placement.offsets[i] = choice.value_or(top);
      placement.bytes = std::max(placement.bytes, placement.offsets[i] + buffers_[i].bytes);
    }
    return placement;
  }

  /// Moves each buffer that reaches past the goal to a pseudo-random earlier turn, so that retries do not
  /// cycle.
  void Promote(const Placement& placement, Order& order) {
    std::vector<std::pair<int64_t, uint32_t>> turns;
    for (const uint32_t i : order) {
      auto turn = 2 * std::ssize(turns);
      if (placement.offsets[i] + buffers_[i].bytes > goal_) {
        random_ = (random_ * 6364136223846793005U) + 1442695040888963407U;
        turn = static_cast<int64_t>((random_ >> 33U) % (turn + 1)) - 1;
      }
      turns.emplace_back(turn, i);
    }
    std::sort(turns.begin(), turns.end());
    for (size_t i = 0; i < order.size(); ++i) order[i] = turns[i].second;
  }

  std::span<const Buffer> buffers_;
  Order by_first_;
  std::vector<Order> contemporaries_;
  size_t pairs_ = 0;
  int64_t goal_ = 0;
  uint64_t random_ = 0;
  Placement best_;
};

}  // namespace

Placement Place(std::span<const Buffer> buffers) {
  int64_t first_end = std::numeric_limits<int64_t>::max();
  int64_t last_start = std::numeric_limits<int64_t>::min();
  for (const Buffer& buffer : buffers) {
    first_end = std::min(first_end, buffer.last);
    last_start = std::max(last_start, buffer.first);
  }

  // Buffers that meet all others go to the bottom, which costs nothing and leaves fewer pairs.
  Placement placement{std::vector<int64_t>(buffers.size())};
  std::vector<Buffer> rest;
  std::vector<size_t> numbers;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer aligned{RoundUp(buffers[i].bytes, kAlignment), buffers[i].first, buffers[i].last};
    if (aligned.bytes == 0) continue;
    if (aligned.first <= first_end && aligned.last >= last_start) {
      placement.offsets[i] = std::exchange(placement.bytes, placement.bytes + aligned.bytes);
    } else {
      rest.push_back(aligned);
      numbers.push_back(i);
    }
  }

  const Placement above = Search(rest).Run();
  for (size_t i = 0; i < rest.size(); ++i) placement.offsets[numbers[i]] = placement.bytes + above.offsets[i];
  placement.bytes += above.bytes;
  return placement;
}

}  // namespace omlite::memory
