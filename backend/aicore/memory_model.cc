#include "omlite/backend/aicore/memory_model.h"

#include <algorithm>

#include "omlite/base/sizes.h"

namespace omlite::aicore {

double MemoryModel::PerCycle(int64_t gb_per_s) const {
  return 1000.0 * static_cast<double>(gb_per_s) / static_cast<double>(costs_.clock_mhz);
}

// A line stays until the cache's size in other lines has come in since its last use.
int64_t MemoryModel::Touch(int64_t line, bool writes) {
  if (line / kPageLines != last_page_) {
    last_page_ = line / kPageLines;
    last_ = &pages_[last_page_];
  }
  int64_t& used = (*last_)[line % kPageLines];
  const bool hits = used != 0 && filled_ - used < costs_.l2_bytes;
  if (!hits) filled_ += kLineBytes;
  used = filled_;
  // A written line is not fetched, but once the cache is full it pushes one out.
  return hits || (writes && filled_ <= costs_.l2_bytes) ? 0 : kLineBytes;
}

MemoryModel::Transfer MemoryModel::Move(std::span<const Runs> runs, bool writes, double start,
                                        double port_rate) {
  Transfer transfer;
  double bytes = 0;
  for (const Runs& group : runs) {
    bytes += static_cast<double>(group.count * RoundUp(group.bytes, costs_.burst_bytes));
    for (int64_t run = 0, address = group.address; run < group.count; ++run, address += group.stride) {
      for (int64_t line = address / kLineBytes; line * kLineBytes < address + group.bytes; ++line) {
        transfer.dram_bytes += Touch(line, writes);
      }
    }
  }
  l2_free_ = std::max(l2_free_, start) + (bytes / PerCycle(costs_.l2_gb_per_s));
  transfer.end = std::max(start + static_cast<double>(costs_.copy_startup) + (bytes / port_rate), l2_free_);
  transfer.latency = static_cast<double>(costs_.l2_latency);
  if (transfer.dram_bytes > 0) {
    dram_free_ = std::max(dram_free_, start) +
                 (static_cast<double>(transfer.dram_bytes) / PerCycle(costs_.dram_gb_per_s));
    if (!writes) transfer.latency += static_cast<double>(costs_.dram_latency);
    transfer.end = std::max(transfer.end, dram_free_);
  }
  return transfer;
}

}  // namespace omlite::aicore
