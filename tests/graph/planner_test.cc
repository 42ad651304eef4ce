#include "omlite/graph/memory/planner.h"

#include <random>

#include "omlite/tests/support/check.h"

namespace omlite::memory {
namespace {

using test::CheckFails;
using test::Must;

/// As in a network: each step makes a buffer, and most die soon.
std::vector<Buffer> RandomBuffers(int64_t count, int64_t longest, uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  std::vector<Buffer> buffers;
  buffers.reserve(count);
  for (int64_t step = 0; step < count; ++step) {
    buffers.push_back({1000 * (1 + below(64)), step, step + 1 + (below(3) == 0 ? below(longest) : 0)});
  }
  return buffers;
}

TEST_CASE("buffers share bytes only when their lives do not meet") {
  const std::vector<Buffer> buffers = {{100, 0, 1}, {64, 1, 2}, {100, 2, 3}, {0, 0, 3}};
  const Placement placement = Place(buffers);
  CHECK(LowerBound(buffers) == 192);
  CHECK(placement.bytes == 192);
  CHECK(placement.offsets[0] == placement.offsets[2]);
  CHECK(Place({}).bytes == 0);
}

TEST_CASE("the checker refuses a bad placement") {
  const std::vector<Buffer> buffers = {{128, 0, 1}, {64, 1, 2}};
  Must(CheckPlacement(buffers, {{0, 128}, 192}));
  CheckFails(CheckPlacement(buffers, {{0, 64}, 192}), "overlaps");
  CheckFails(CheckPlacement(buffers, {{0, 0}, 192}), "overlaps");
  CheckFails(CheckPlacement(buffers, {{0, 128}, 191}), "outside");
  CheckFails(CheckPlacement(buffers, {{0, 132}, 256}), "misaligned");
}

TEST_CASE("random plans come within 5% of the lower bound") {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const std::vector<Buffer> buffers = RandomBuffers(150, 12, seed);
    const Placement placement = Place(buffers);
    Must(CheckPlacement(buffers, placement));
    CHECK(placement.bytes * 100 <= LowerBound(buffers) * 105);
  }
}

TEST_CASE("100,000 buffers are planned even when thousands are live at once") {
  const std::vector<Buffer> buffers = RandomBuffers(100'000, 50'000, 1);
  const Placement placement = Place(buffers);
  Must(CheckPlacement(buffers, placement));
  CHECK(placement.bytes * 100 <= LowerBound(buffers) * 105);
}

}  // namespace
}  // namespace omlite::memory
